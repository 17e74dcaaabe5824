#include "engine/cache/state_store.h"

#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "support/os/atomic_file.h"
#include "support/os/paths.h"
#include "support/saved_caches.h"

// A file is named by a hash of the format, the identity, the tokens and the stretch's start. It holds the stretch's
// pages, then the snapshot if the model has one, then a checksum of the name and of all that.
namespace engine {
namespace fs = std::filesystem;
namespace {
constexpr std::uint64_t format_version = 3;
// Blocks may lie on a GPU, so they pass through a buffer of this size.
constexpr std::size_t part_bytes = std::size_t{1} << 20;
constexpr std::size_t bytes_per_step = std::size_t{16} << 20;
// Several of the longest prompts' worth. To forget a file only means to write it once more.
constexpr std::size_t most_handled = 128;

class Checksum {
 public:
  explicit Checksum(const fs::path& path) {
    const std::string name = path.filename().string();
    add(std::as_bytes(std::span(name)));
  }
  void add(std::span<const std::byte> bytes) { value_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value_); }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

std::vector<std::span<std::byte>> parts_of(const Prefix& prefix, std::size_t start, const StateMemory& memory) {
  std::vector<std::span<std::byte>> parts;
  const auto add = [&](const Block& block, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += part_bytes)
      parts.emplace_back(block.get() + at, std::min(part_bytes, bytes - at));
  };
  for (std::size_t page = start / kernels::page_tokens; page < prefix.pages.size(); ++page) {
    add(prefix.pages[page], memory.pages.block_bytes());
  }
  if (prefix.snapshot) add(prefix.snapshot, memory.snapshots.block_bytes());
  return parts;
}
}  // namespace

StateStore::StateStore(fs::path folder, std::size_t limit_bytes, std::uint64_t identity, StateMemory& memory)
    : folder_(std::move(folder)),
      limit_bytes_(limit_bytes),
      identity_(identity),
      memory_(memory),
      writer_([this](const std::stop_token& stopping) { write_queued(stopping); }) {}

fs::path StateStore::path_of(std::span<const TokenId> tokens, std::size_t start) const {
  const std::uint64_t seed[] = {format_version, identity_, start};
  const XXH128_hash_t key = XXH3_128bits_withSeed(tokens.data(), tokens.size_bytes(), XXH3_64bits(seed, sizeof seed));
  return folder_ / fmt::format("{}{:016x}{:016x}.state", support::masked_file_prefix, key.high64, key.low64);
}

void StateStore::save(std::span<const TokenId> tokens, std::size_t start, PrefixCache& cache) {
  const fs::path path = path_of(tokens, start);
  if (handled_.contains(path) || cache.resumable_length(tokens) < tokens.size()) return;
  note_handled(path);
  Prefix prefix = cache.find(tokens);
  if (!prefix.log.empty()) return;
  // A running sequence may still be writing to the rest of the last page.
  prefix.pages.back() = memory_.pages.take_copy(prefix.pages.back());
  memory_.kernels.finish();
  const std::scoped_lock lock(mutex_);
  queue_.emplace_back([this, stretch = Stretch{path, start, std::move(prefix)}] { write(stretch); });
  queued_.notify_one();
}

void StateStore::note_handled(const fs::path& path) {
  if (handled_.size() >= most_handled) handled_.clear();
  handled_.insert(path);
}

void StateStore::clear() {
  handled_.clear();
  const std::scoped_lock lock(mutex_);
  queue_.assign(1, [this] { shrink_to(0); });
  queued_.notify_one();
}

Steps StateStore::load(std::span<const TokenId> tokens, std::size_t start, std::vector<Block> earlier_pages,
                       PrefixCache& cache) {
  const fs::path path = path_of(tokens, start);
  std::ifstream file(path, std::ios::binary);
  if (!file) co_return;

  Prefix prefix{.pages = std::move(earlier_pages),
                .snapshot = memory_.recurrent() ? memory_.snapshots.take() : nullptr};
  prefix.pages.resize(start / kernels::page_tokens);
  while (prefix.pages.size() < pages_for(tokens.size())) prefix.pages.push_back(memory_.pages.take());
  Checksum checksum(path);
  std::size_t read_this_step = 0;
  std::vector<std::byte> buffer(part_bytes);
  for (const std::span<std::byte> part : parts_of(prefix, start, memory_)) {
    const std::span<std::byte> bytes(buffer.data(), part.size());
    if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()))) break;
    checksum.add(bytes);
    memory_.kernels.upload(part.data(), bytes);
    read_this_step += part.size();
    if (read_this_step < bytes_per_step) continue;
    read_this_step = 0;
    co_yield Pause{};
  }

  std::error_code ignored;
  std::uint64_t stored = 0;
  if (!file.read(reinterpret_cast<char*>(&stored), sizeof stored) || stored != checksum.value()) {
    spdlog::warn("the saved state {} is damaged, so it is computed again", path.string());
    fs::remove(path, ignored);
    handled_.erase(path);
    co_return;
  }
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  note_handled(path);
  Trail trail;
  if (prefix.snapshot) trail.snapshots.push_back({tokens.size(), prefix.snapshot, /*at_checkpoint=*/true});
  cache.store(tokens, prefix.pages, std::move(trail));
}

void StateStore::write_queued(const std::stop_token& stopping) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stopping, [this] { return !queue_.empty(); })) {
    const std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      task();
    } catch (const std::exception& error) {
      spdlog::warn("warm state was not saved: {}", error.what());
    }
    lock.lock();
  }
}

void StateStore::write(const Stretch& stretch) const {
  const std::vector<std::span<std::byte>> parts = parts_of(stretch.prefix, stretch.start, memory_);
  std::size_t bytes = sizeof(std::uint64_t);
  for (const std::span<std::byte> part : parts) bytes += part.size();
  if (bytes > limit_bytes_) return;
  support::create_folder(folder_);
  shrink_to(limit_bytes_ - bytes);

  support::AtomicFile file(stretch.path);
  Checksum checksum(stretch.path);
  std::vector<std::byte> buffer(part_bytes);
  for (const std::span<std::byte> part : parts) {
    const std::span<std::byte> copy(buffer.data(), part.size());
    memory_.kernels.download(copy, part.data());
    file.write(copy);
    checksum.add(copy);
  }
  const std::uint64_t value = checksum.value();
  file.write(std::as_bytes(std::span(&value, 1)));
  file.commit();
}

// Removes the files that were used longest ago, and with them the drafts of writers that were killed.
void StateStore::shrink_to(std::size_t bytes) const {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, gone)) {
    if (entry.path().filename().string().find(".state") != std::string::npos)
      newest_first.emplace(entry.last_write_time(gone), entry);
  }
  std::size_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    const std::size_t size = entry.file_size(gone);
    if (!gone) total += size;
    if (total > bytes) fs::remove(entry, gone);
  }
}
}  // namespace engine
