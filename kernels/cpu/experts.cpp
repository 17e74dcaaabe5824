#include "kernels/cpu/experts.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/bandwidth.h"
#include "kernels/cpu/vector_ops.h"

namespace kernels::cpu {
void ExpertMixer::run(Rows out, Rows in, std::span<const Route> routes, const Experts& experts,
                      const std::optional<Rider>& rider) {
  const std::size_t used = experts.used;
  const std::size_t rows = group_by_expert(routes, experts.gate.count);
  expert_bytes_read += batches_.size() * experts.bytes_each();

  const std::size_t width = experts.gate.first.outputs;
  const Rows gate{gate_.reserve(rows * width), rows, width};
  const Rows up{up_.reserve(rows * width), rows, width};
  const Rows down{down_.reserve(rows * out.width), rows, out.width};

  inputs_.resize(rows);
  for (std::size_t route = 0; route < routes.size(); ++route) {
    if (routes[route].weight != 0) inputs_[row_of_[route]] = in[route / used];
  }
  multiplier_.start_batch();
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
  multiplier_.start_batch();
  for (const auto& [expert, first, count] : batches_) {
    multiplier_.add_input({&inputs_[first], count}, width);
    multiplier_.add_product(down.slice(first, count), experts.down[expert]);
  }
  if (rider) {
    multiplier_.add_input(rider->in);
    multiplier_.add_product(rider->out, rider->weights);
  }
  multiplier_.run();

  // In the order of each token's own ranking, whatever else the batch holds.
  pool_.run_batched(in.count, used * out.width, [&](std::size_t token) {
    std::fill_n(out[token], out.width, 0.0F);
    for (std::size_t route = token * used; route < (token + 1) * used; ++route) {
      if (routes[route].weight != 0) add_scaled(out[token], down[row_of_[route]], routes[route].weight, out.width);
    }
  });
}

std::size_t ExpertMixer::group_by_expert(std::span<const Route> routes, std::size_t expert_count) {
  next_row_.assign(expert_count, 0);
  for (const Route& route : routes) next_row_[route.expert] += route.weight != 0 ? 1 : 0;
  batches_.clear();
  std::size_t first = 0;
  for (std::size_t expert = 0; expert < expert_count; ++expert) {
    const std::size_t count = std::exchange(next_row_[expert], first);
    if (count > 0) batches_.push_back({expert, first, count});
    first += count;
  }
  row_of_.clear();
  for (const Route& route : routes) row_of_.push_back(route.weight != 0 ? next_row_[route.expert]++ : 0);
  return first;
}
}  // namespace kernels::cpu
