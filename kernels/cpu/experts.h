// The mixture of experts. Tokens are grouped by expert, so that each expert's weights are read once for the batch.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/cpu/multiplier.h"
#include "kernels/kernels.h"
#include "kernels/routing.h"

namespace kernels::cpu {
class ExpertMixer {
 public:
  ExpertMixer(ThreadPool& pool, Multiplier& multiplier) : pool_(pool), multiplier_(multiplier) {}

  // Another product over the same tokens, which shares a barrier with the experts' last.
  struct Rider {
    Rows out;
    Matrix weights;
    Rows in;
  };

  // `routes` is [token][rank]. One of weight 0 costs nothing.
  void run(Rows out, Rows in, std::span<const Route> routes, const Experts& experts,
           const std::optional<Rider>& rider = std::nullopt);

 private:
  // The rows of one expert.
  struct Batch {
    std::size_t expert;
    std::size_t first;
    std::size_t count;
  };

  // Gives the number of rows.
  std::size_t group_by_expert(std::span<const Route> routes, std::size_t expert_count);

  ThreadPool& pool_;
  Multiplier& multiplier_;
  std::vector<std::size_t> row_of_;    // For each route, its row in the grouped buffers.
  std::vector<std::size_t> next_row_;  // For each expert.
  std::vector<Batch> batches_;
  std::vector<const float*> inputs_;
  Scratch<float> gate_;
  Scratch<float> up_;
  Scratch<float> down_;
};
}  // namespace kernels::cpu
