// Chooses the kernel for each product.
#include "kernels/cuda/product.h"

#include <algorithm>
#include <vector>

namespace kernels::cuda {
namespace {
// Below this, decoding the weights for cuBLAS costs more than it saves.
constexpr std::size_t least_cublas_outputs = 128;

std::size_t tile_rows_for(std::size_t rows) {
  if (rows > short_rows) return long_tile_rows;
  if (rows > 4) return 8;
  return rows > 1 ? 4 : 1;
}
}  // namespace

Grid Product::share_out(std::size_t outputs_per_block) {
  std::size_t blocks = 0;
  for (Target& target : targets) target.end_block = blocks += pieces_of(target.out.width, outputs_per_block);
  return {blocks, tiling.count};
}

void project(Device& device, std::span<const Projection> projections, Input& in) {
  std::vector<Target> ours;
  std::vector<Target> for_cublas;
  for (const auto& [out, weights, bias] : projections) {
    const bool suits_cublas = device.blas && out.count > short_rows && out.width >= least_cublas_outputs;
    (suits_cublas ? for_cublas : ours).emplace_back(out, MatrixStack{weights, 1}, bias.empty() ? nullptr : bias.data());
  }
  const std::size_t tile_rows = tile_rows_for(in.rows.count);
  multiply(device, ours, in, {.count = pieces_of(in.rows.count, tile_rows), .tile_rows = tile_rows});
  if (!for_cublas.empty()) multiply_with_cublas(device, for_cublas, in);
}

void multiply(Device& device, std::span<const Target> targets, Input& in, const Tiling& tiling) {
  const auto gather = [&](auto suits, auto launch) {
    for (auto next = std::ranges::find_if(targets, suits); next != targets.end();) {
      Product product{.tiling = tiling, .inputs = static_cast<int>(in.rows.width)};
      for (std::size_t i = 0; i < Product::most_targets && next != targets.end(); ++i) {
        product.targets[i] = *next;
        next = std::find_if(next + 1, targets.end(), suits);
      }
      launch(device, product, in);
    }
  };
  if (tiling.tile_rows == long_tile_rows) return gather([](const Target&) { return true; }, multiply_halves);
  gather([](const Target& target) { return is_float(target.type); }, multiply_floats);
  gather([](const Target& target) { return !is_float(target.type); }, multiply_int8);
}
}  // namespace kernels::cuda
