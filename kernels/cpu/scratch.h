// Working memory for an op: it grows to the largest size asked of it and is never cleared.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/kernels.h"

namespace kernels::cpu {
// Aligned to a cache line, and on huge pages if large.
[[nodiscard]] Memory allocate(std::size_t bytes);

template <class T>
class Scratch {
 public:
  // Earlier contents may be lost.
  [[nodiscard]] T* reserve(std::size_t count) {
    if (count > capacity_) {
      memory_.reset();
      capacity_ = 0;
      memory_ = allocate(count * sizeof(T));
      capacity_ = count;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  Memory memory_{nullptr, nullptr};
  std::size_t capacity_ = 0;
};
}  // namespace kernels::cpu
