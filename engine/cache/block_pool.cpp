#include "engine/cache/block_pool.h"

#include <algorithm>

namespace engine {
Block BlockPool::take() {
  kernels::Memory memory{nullptr, nullptr};
  {
    const std::scoped_lock lock(mutex_);
    if (spares_.empty()) spares_.push_back(kernels_.allocate(block_bytes_));
    memory = std::move(spares_.back());
    spares_.pop_back();
    ++in_use_;
  }
  const auto give_back = [this, release = memory.get_deleter()](std::byte* bytes) {
    kernels::Memory returned(bytes, release);
    const std::scoped_lock lock(mutex_);
    --in_use_;
    if (spares_.size() < most_spares_) spares_.push_back(std::move(returned));
  };
  return {memory.release(), give_back};
}

Block BlockPool::take_zeroed() {
  Block block = take();
  std::fill_n(block.get(), block_bytes_, std::byte{0});
  return block;
}

Block BlockPool::take_copy(const Block& original) {
  Block block = take();
  std::copy_n(original.get(), block_bytes_, block.get());
  return block;
}

std::size_t BlockPool::bytes_in_use() const {
  const std::scoped_lock lock(mutex_);
  return in_use_ * block_bytes_;
}
}  // namespace engine
