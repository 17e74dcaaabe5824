// Causal attention over paged KV. The range of positions is split at fixed places and the parts are merged in order,
// so a batch of one row keeps every thread busy, and gives the same bits as a batch of hundreds.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/cpu/attention_tile.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/thread_pool.h"

namespace kernels::cpu {
class Attention {
 public:
  explicit Attention(ThreadPool& pool) : pool_(pool) {}

  void run(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
           std::size_t first_position);

 private:
  void run_slice(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
                 std::size_t first_position);

  ThreadPool& pool_;
  Scratch<float> queries_;
  Scratch<InputBlock> rounded_;
  Scratch<float> partials_;
  std::vector<std::size_t> visible_;
  std::vector<AttentionTile> tiles_;
};
}  // namespace kernels::cpu
