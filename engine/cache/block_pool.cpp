#include "engine/cache/block_pool.h"

#include <utility>

namespace engine {
Block BlockPool::take() {
  kernels::Memory memory;
  if (const std::scoped_lock lock(mutex_); !spares_.empty()) {
    memory = std::move(spares_.back());
    spares_.pop_back();
  }
  // Not under the lock: a back end that is short of memory has the cache give blocks back.
  if (!memory) memory = kernels_.allocate(block_bytes_);
  ++in_use_;
  const auto give_back = [this, release = memory.get_deleter()](std::byte* bytes) {
    kernels::Memory returned(bytes, release);
    const std::scoped_lock lock(mutex_);
    --in_use_;
    if (spares_.size() < most_spares_) spares_.push_back(std::move(returned));
  };
  return {memory.release(), give_back};
}

bool BlockPool::drop_spares() {
  const std::scoped_lock lock(mutex_);
  return !std::exchange(spares_, {}).empty();
}

Block BlockPool::take_zeroed() {
  Block block = take();
  kernels_.clear(block.get(), block_bytes_);
  return block;
}

Block BlockPool::take_copy(const Block& original) {
  Block block = take();
  kernels_.copy(block.get(), original.get(), block_bytes_);
  return block;
}
}  // namespace engine
