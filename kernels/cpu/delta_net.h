// The gated delta net, by its token-by-token recurrence for every batch size: a chunked form would round differently.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
// Where the q, k and v of a value head start in an input row.
[[nodiscard]] constexpr std::array<std::size_t, 3> channels_of(const DeltaNetShape& shape, std::size_t head) {
  const std::size_t key_head = head % shape.key_heads;
  return {key_head * shape.head_size, (shape.key_heads + key_head) * shape.head_size,
          (2 * shape.key_heads + head) * shape.head_size};
}

class DeltaNet {
 public:
  explicit DeltaNet(ThreadPool& pool) : pool_(pool) {}

  void run(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters);

 private:
  ThreadPool& pool_;
  std::vector<float> zeros_;                       // The history at the start of a text.
  std::vector<const float*> window_;               // The history, then the inputs.
  std::vector<std::atomic<std::size_t>> readers_;  // For each key head, its unfinished value heads.
};
}  // namespace kernels::cpu
