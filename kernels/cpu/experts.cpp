#include "kernels/cpu/experts.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/vector_ops.h"

namespace kernels::cpu {
void ExpertMixer::run(Rows out, Rows in, Rows scores, const Experts& experts) {
  const std::size_t used = experts.used;
  const std::size_t rows = in.count * used;
  routes_.resize(rows);
  pool_.run_batched(in.count, 8 * scores.width, [&](std::size_t token) {
    choose_experts({&routes_[token * used], used}, {scores[token], scores.width});
  });
  group_by_expert(scores.width);

  const std::size_t width = experts.gate.first.outputs;
  const Rows gate{gate_.reserve(rows * width), rows, width};
  const Rows up{up_.reserve(rows * width), rows, width};
  const Rows down{down_.reserve(rows * out.width), rows, out.width};

  inputs_.resize(rows);
  for (std::size_t route = 0; route < rows; ++route) inputs_[row_of_[route]] = in[route / used];
  for (const auto& [expert, first, count] : batches_) {
    multiplier_.add_input({&inputs_[first], count}, in.width);
    multiplier_.add_product(gate.slice(first, count), experts.gate[expert]);
    multiplier_.add_product(up.slice(first, count), experts.up[expert]);
  }
  multiplier_.run();

  pool_.run_batched(rows, 2 * width, [&](std::size_t row) {
    silu_times(gate[row], gate[row], up[row], width);
    inputs_[row] = gate[row];
  });
  for (const auto& [expert, first, count] : batches_) {
    multiplier_.add_input({&inputs_[first], count}, width);
    multiplier_.add_product(down.slice(first, count), experts.down[expert]);
  }
  multiplier_.run();

  // In the order of each token's own ranking, whatever else the batch holds.
  pool_.run_batched(in.count, used * out.width, [&](std::size_t token) {
    std::fill_n(out[token], out.width, 0.0F);
    for (std::size_t route = token * used; route < (token + 1) * used; ++route) {
      add_scaled(out[token], down[row_of_[route]], routes_[route].weight, out.width);
    }
  });
}

void ExpertMixer::group_by_expert(std::size_t expert_count) {
  next_row_.assign(expert_count, 0);
  for (const Route& route : routes_) ++next_row_[route.expert];
  batches_.clear();
  for (std::size_t expert = 0, first = 0; expert < expert_count; ++expert) {
    const std::size_t count = std::exchange(next_row_[expert], first);
    if (count > 0) batches_.push_back({expert, first, count});
    first += count;
  }
  row_of_.clear();
  for (const Route& route : routes_) row_of_.push_back(next_row_[route.expert]++);
}
}  // namespace kernels::cpu
