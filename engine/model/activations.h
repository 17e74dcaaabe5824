// The working memory of one pass. Each buffer grows to the largest use made of it, so a step allocates nothing new.
#pragma once

#include <cstddef>

#include "kernels/kernels.h"

namespace engine {
class RowBuffer {
 public:
  explicit RowBuffer(kernels::Kernels& kernels) : kernels_(kernels) {}

  // Contents survive only a call that does not grow the buffer.
  [[nodiscard]] kernels::Rows shaped(std::size_t count, std::size_t width) {
    // Rows a power of two apart would compete for the same few sets of the cache.
    const std::size_t stride = width % 256 == 0 ? width + 16 : width;
    if (count * stride > floats_) {
      memory_ = kernels_.allocate(count * stride * sizeof(float));
      floats_ = count * stride;
    }
    return {reinterpret_cast<float*>(memory_.get()), count, width, stride};
  }

 private:
  kernels::Kernels& kernels_;
  kernels::Memory memory_{nullptr, nullptr};
  std::size_t floats_ = 0;
};

struct Activations {
  explicit Activations(kernels::Kernels& k)
      : stream(k), normed(k), update(k), angles(k), hidden(k), drafted(k), logits(k), first(k), second(k), third(k) {}

  RowBuffer stream;  // The residual stream.
  RowBuffer normed;
  RowBuffer update;
  RowBuffer angles;
  RowBuffer hidden;   // The final hidden state of the token before the batch, then those of the batch.
  RowBuffer drafted;  // The MTP layer's final hidden state.
  RowBuffer logits;
  RowBuffer first, second, third;  // Within one half of a layer.
};
}  // namespace engine
