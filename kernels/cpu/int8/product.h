// Matrix products of quantised weights with activations rounded to int8.
//
// There is one tile loop (tile_loop.h) and an unpacker for each weight type (unpack*.h). Each instruction set compiles
// them in a unit of its own, over its vectors (lanes_*.h) and its dot product (narrow_dot.h or wide_dot.h).
//
// The summation order: integer dot products are exact, and are scaled and added in the order of the inputs, to a total
// for each block of 256. A SIMD lane holds one output from start to end, so nothing depends on the batch or on how
// rows are tiled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/tensors.h"

namespace kernels::cpu {
inline constexpr std::size_t group_size = 32;
inline constexpr std::size_t block_groups = 8;
inline constexpr std::size_t block_size = block_groups * group_size;
// A product makes its outputs in strips, whose height divides this.
inline constexpr std::size_t strip_rows = 32;
// The most input rows that share one unpacking of the weights.
inline constexpr std::size_t tile_rows = 64;

// How many inputs share a scale: 32, 16 or 4.
enum class Rounding { by_group, by_half, by_four };
inline constexpr Rounding roundings[] = {Rounding::by_group, Rounding::by_half, Rounding::by_four};

// Rounded inputs, in the layout of the dot product that reads them. A row's last block may be short.
struct alignas(64) InputBlock {
  std::byte bytes[2 * block_size];
};

// A few input rows, as [block][row].
struct InputTile {
  InputBlock* blocks = nullptr;
  std::size_t rows = 0;
};

struct Int8Product {
  Rounding rounding;
  // `weights` has a multiple of `strip_rows` rows. It starts to fetch `upcoming`, the weights that come next, if any.
  void (*multiply)(Rows out, const Matrix& weights, const InputTile& in, const std::byte* upcoming);
};

struct Int8Kernels {
  void (*quantize)(const InputTile& tile, std::size_t row, std::span<const float> values, Rounding rounding);
  // Nothing for a type of floats.
  std::optional<Int8Product> (*product_for)(WeightType type);
};

extern const Int8Kernels avx2_kernels, avx_vnni_kernels, avx512_kernels, avx512_vnni_kernels, neon_kernels;

// For the instruction set in use. Null for the portable one.
[[nodiscard]] const Int8Kernels* find_int8_kernels();
}  // namespace kernels::cpu
