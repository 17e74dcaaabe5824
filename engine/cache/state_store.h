// Warm state on disk, one file for each stretch between two saved checkpoints. It is disposable: whatever is missing,
// damaged or made by other weights, numerics or versions is a miss.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "engine/cache/prefix_cache.h"
#include "engine/steps.h"

namespace engine {
// Called by the engine's thread alone; files are written by a thread of its own, which the destructor waits for.
class StateStore {
 public:
  // `identity` stands for everything but the tokens that the bits depend on.
  StateStore(std::filesystem::path folder, std::size_t limit_bytes, std::uint64_t identity, StateMemory& memory);

  // A stretch is the end of `tokens`, from `start` on. Saves it if the cache can give it and the disk lacks it.
  void save(std::span<const TokenId> tokens, std::size_t start, PrefixCache& cache);
  // Adds the stretch to the cache, if it is on disk. `earlier_pages` cover the tokens before `start`.
  Steps load(std::span<const TokenId> tokens, std::size_t start, std::vector<Block> earlier_pages, PrefixCache& cache);
  // Deletes every file, after the one that is being written.
  void clear();

 private:
  struct Stretch {
    std::filesystem::path path;
    std::size_t start;
    Prefix prefix;
  };

  [[nodiscard]] std::filesystem::path path_of(std::span<const TokenId> tokens, std::size_t start) const;
  void note_handled(const std::filesystem::path& path);
  void write_queued(const std::stop_token& stopping);
  void write(const Stretch& stretch) const;
  void shrink_to(std::size_t bytes) const;

  const std::filesystem::path folder_;
  const std::size_t limit_bytes_;
  const std::uint64_t identity_;
  StateMemory& memory_;
  std::set<std::filesystem::path> handled_;  // Written or read by this process, and so not written again.

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::function<void()>> queue_;
  std::jthread writer_;
};
}  // namespace engine
