// Working memory for an op: it grows to the largest size asked of it and is never cleared.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/growth.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
// Aligned to a cache line, and on huge pages if large. Throws std::bad_alloc.
[[nodiscard]] Memory allocate(std::size_t bytes);
// What the result's deleter does.
void release(void* memory);

template <class T>
class Scratch {
 public:
  // Earlier contents may be lost.
  [[nodiscard]] T* reserve(std::size_t count) {
    if (count * sizeof(T) > bytes_) {
      const std::size_t room = room_for(count * sizeof(T));
      memory_.reset();
      bytes_ = 0;
      memory_ = allocate(room);
      bytes_ = room;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  Memory memory_{nullptr, nullptr};
  std::size_t bytes_ = 0;
};
}  // namespace kernels::cpu
