// Matrix products of quantised weights with activations rounded to int8.
//
// The summation order, which every instruction set must keep: for each group of 32 inputs, in order, the integer dot
// product of codes is exact, and `sum = fma(input scale, weight scale · dot − weight offset · Σ input codes, sum)`.
// A SIMD lane holds one output from start to end, so nothing depends on the batch or on how rows are tiled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/tensors.h"

namespace kernels::cpu {
inline constexpr std::size_t kGroupSize = 32;
// The most input rows that share one unpacking of the weights.
inline constexpr std::size_t kTileRows = 64;

// 32 inputs of one row: x ≈ scale · code.
struct InputGroup {
  std::int8_t codes[kGroupSize];
  float scale;
  float sum;  // Of the codes.
  float half_sums[2];
};

// A few input rows, as [group][row].
struct InputTile {
  InputGroup* groups = nullptr;
  std::size_t rows = 0;
};

struct Int8Kernels {
  using Product = void (*)(Rows out, const Matrix& weights, const InputTile& in);

  void (*quantize)(const InputTile& tile, std::size_t row, std::span<const float> values);
  // Null for a type with no unpacker.
  Product (*product_for)(WeightType type);
};

// Null if this processor has no int8 path.
[[nodiscard]] const Int8Kernels* find_int8_kernels();
}  // namespace kernels::cpu
