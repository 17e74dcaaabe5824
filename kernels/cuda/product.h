// Matrix products, for plain matrices and for experts alike. A short batch is rounded to int8 and multiplied with dp4a
// (product_short.cu); a long one is rounded to f16 and goes to the tensor cores (product_long.cu).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/cuda/ops.h"

namespace kernels::cuda {
[[nodiscard]] constexpr bool is_float(WeightType type) {
  return type == WeightType::f32 || type == WeightType::f16 || type == WeightType::bf16;
}

// Rows that are multiplied, and their rounded forms, each of which is made when it is first needed.
struct Input {
  Rows rows;
  void* int8 = nullptr;
  void* halves = nullptr;
  float* half_scales = nullptr;
  void* decoded = nullptr;  // Room for rows of weights in f16, which every product with this input may use.
  std::size_t decoded_outputs = 0;
};

// Consecutive rows of the output that share one matrix.
struct Tile {
  int expert;
  int first;
  int count;
};

// Which rows meet which matrix. With no tiles, every row meets the one matrix.
struct Tiling {
  const Tile* tiles = nullptr;
  const int* sources = nullptr;  // For each row of the output, its row of the input. Null: the same.
  const int* slots = nullptr;    // For each expert, its place in the stack, or −1 to pass it over. Null: its index.
  std::size_t count = 0;         // Of tiles, some of which may be empty.
  std::size_t tile_rows = 0;
};

// Tiles of this size are for the tensor cores; smaller ones have 1, 4 or 8 rows.
inline constexpr std::size_t long_tile_rows = 64;

// One matrix or stack, and where its products go.
struct Target {
  Target() = default;
  Target(Rows products, const MatrixStack& stack, const float* added = nullptr)
      : weights(reinterpret_cast<const std::uint8_t*>(stack.first.data)),
        row_bytes(stack.first.row_bytes()),
        expert_bytes(stack.rows_apart * row_bytes),
        out(products),
        bias(added),
        type(stack.first.type) {}

  const std::uint8_t* weights = nullptr;
  std::size_t row_bytes = 0;
  std::size_t expert_bytes = 0;
  Rows out;
  const float* bias = nullptr;
  WeightType type = WeightType::f32;
  unsigned end_block = 0;  // Set at the launch: the targets share out the grid's x.
};

void project(Device& device, std::span<const Projection> projections, Input& in);
void multiply(Device& device, std::span<const Target> targets, Input& in, const Tiling& tiling);

// What `multiply` launches.
struct Product {
  static constexpr std::size_t most_targets = 4;
  Target targets[most_targets];
  Tiling tiling;
  int inputs = 0;
  int team = 0;  // How many lanes share an output, for `multiply_int8`.

  // Gives the grid.
  Grid share_out(std::size_t outputs_per_block);
};
void multiply_int8(Device& device, Product product, Input& in);
void multiply_floats(Device& device, Product product, const Input& in);
void multiply_halves(Device& device, Product product, Input& in);
void multiply_with_cublas(Device& device, std::span<const Target> targets, Input& in);
}  // namespace kernels::cuda
