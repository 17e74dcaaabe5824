// Pages, snapshots and log rows: equal blocks of memory, shared by whoever needs them and counted while anyone does.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/model/state_layout.h"

namespace engine {
using Block = std::shared_ptr<std::byte>;

[[nodiscard]] inline float* floats_of(const Block& block) { return reinterpret_cast<float*>(block.get()); }

// Must outlive its blocks, which any thread may release.
class BlockPool {
 public:
  // Up to `spares` released blocks are kept for reuse, since fresh memory costs a page fault every few kilobytes.
  BlockPool(kernels::Kernels& kernels, std::size_t block_bytes, std::size_t spares)
      : kernels_(kernels), block_bytes_(block_bytes), most_spares_(spares) {
    spares_.reserve(spares);  // A block comes back in a destructor, which must not allocate.
  }

  // Uninitialised.
  [[nodiscard]] Block take();
  [[nodiscard]] Block take_zeroed();
  [[nodiscard]] Block take_copy(const Block& original);
  // Says whether there were any.
  bool drop_spares();

  [[nodiscard]] std::size_t block_bytes() const { return block_bytes_; }
  [[nodiscard]] std::size_t bytes_in_use() const { return in_use_ * block_bytes_; }

 private:
  kernels::Kernels& kernels_;
  const std::size_t block_bytes_;
  const std::size_t most_spares_;
  std::mutex mutex_;
  std::vector<kernels::Memory> spares_;
  std::atomic<std::size_t> in_use_ = 0;
};

struct StateMemory {
  StateMemory(kernels::Kernels& back_end, const StateLayout& layout)
      : kernels(back_end),
        pages(kernels, layout.page_bytes, 4),
        snapshots(kernels, layout.snapshot_bytes, 2),
        log_rows(kernels, layout.log_row_bytes, 32) {}

  [[nodiscard]] bool recurrent() const { return snapshots.block_bytes() > 0; }
  [[nodiscard]] std::size_t bytes_in_use() const {
    return pages.bytes_in_use() + snapshots.bytes_in_use() + log_rows.bytes_in_use();
  }

  kernels::Kernels& kernels;
  BlockPool pages;
  BlockPool snapshots;
  BlockPool log_rows;
};

[[nodiscard]] inline std::size_t pages_for(std::size_t tokens) {
  return (tokens + kernels::page_tokens - 1) / kernels::page_tokens;
}
}  // namespace engine
