// The working memory of one pass. Each buffer grows to the largest use made of it, so a step allocates nothing new.
#pragma once

#include <cstddef>

#include "kernels/growth.h"
#include "kernels/kernels.h"

namespace engine {
class RowBuffer {
 public:
  explicit RowBuffer(kernels::Kernels& kernels) : kernels_(kernels) {}

  // Contents survive only a call that does not grow the buffer.
  [[nodiscard]] kernels::Rows shaped(std::size_t count, std::size_t width) {
    // Rows a power of two apart would compete for the same few sets of the cache.
    const std::size_t stride = width % 256 == 0 ? width + 16 : width;
    if (const std::size_t wanted = count * stride * sizeof(float); wanted > bytes_) {
      memory_.reset();
      bytes_ = 0;
      memory_ = kernels_.allocate(kernels::room_for(wanted));
      bytes_ = kernels::room_for(wanted);
    }
    return {reinterpret_cast<float*>(memory_.get()), count, width, stride};
  }

 private:
  kernels::Kernels& kernels_;
  kernels::Memory memory_;
  std::size_t bytes_ = 0;
};

struct Activations {
  kernels::Kernels& k;
  RowBuffer stream{k};  // The residual stream.
  RowBuffer normed{k};
  RowBuffer update{k};
  RowBuffer angles{k};
  RowBuffer hidden{k};   // The final hidden state of the token before the batch, then those of the batch.
  RowBuffer drafted{k};  // The MTP layer's final hidden state.
  RowBuffer carried{k};
  RowBuffer logits{k};
  RowBuffer first{k}, second{k}, third{k};  // Within one half of a layer.
};
}  // namespace engine
