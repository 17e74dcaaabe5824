// A guess at what the server's prefix cache holds, since no server can be asked: the prompts that it saw last.
#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "engine/remote/http_client.h"
#include "engine/token.h"

namespace engine::remote {
// A wrong guess costs time, and nothing else.
class CacheEstimate {
 public:
  // From any thread.
  [[nodiscard]] std::size_t warm_tokens(std::span<const TokenId> prompt) const;
  void add(std::span<const TokenId> computed);
  void clear();

  // llama-server keeps one prompt in each slot, and takes a moment to notice that a request was dropped. The next
  // key's request would meanwhile go to another slot and start from nothing, so it asks to wait for this one.
  // Only a reply's last event names the slot, so a dropped request is taken to be where the like of it last ended.
  void note_ended(int slot, std::vector<TokenId> prompt);
  void note_dropped(std::span<const TokenId> prompt);
  [[nodiscard]] std::optional<int> slot_to_wait_for(std::span<const TokenId> prompt) const;

 private:
  struct Slot {
    int id;
    std::vector<TokenId> prompt;
    std::optional<Clock::time_point> dropped;
  };

  mutable std::mutex mutex_;
  std::list<std::vector<TokenId>> prompts_;  // The latest first.
  std::list<Slot> slots_;                    // Likewise. Used by the engine's thread alone.
};
}  // namespace engine::remote
