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

// Repacked weights, from some strip on. Strips follow each other. Within a strip come 256 inputs of each vector of rows
// in turn, block by block. The words of a block, each with a row in every lane, are dealt out over four planes: a core
// reads several streams faster than one. A block's odd f16 goes to `halves`.
struct Planes {
  const std::byte* words = nullptr;
  std::size_t apart = 0;  // From one plane to the next.
  const std::byte* halves = nullptr;
};

struct Int8Product {
  Rounding rounding;
  // `weights` has a multiple of `strip_rows` rows. It starts to fetch `upcoming`, the weights that come next, if any.
  void (*multiply)(Rows out, const Matrix& weights, const InputTile& in, const std::byte* upcoming);
  // Gives the same bits. Null for a type that is not repacked.
  void (*multiply_repacked)(Rows out, const Planes& weights, std::size_t inputs, const InputTile& in) = nullptr;
};

// Attention's two products over q8_0 pages in quads (kv_page.h).
struct Int8Attention {
  Rounding rounding;  // Of the queries.
  // The scores of a page's first `slots` positions, or a few more. It starts to fetch `upcoming`, another plane.
  void (*score)(Rows scores, const std::byte* keys, std::size_t head_size, std::size_t slots, const InputTile& queries,
                const std::byte* upcoming);
  // For one query, and a whole block of positions. No weight may be negative.
  void (*round_weights)(InputBlock& rounded, const float* weights);
  // Adds to each row of `sums` the codes of the first `slots` values of up to four pages, times its `weights`.
  void (*weigh)(Rows sums, std::span<const std::byte* const> values, std::size_t slots, const InputBlock* weights,
                std::span<const std::byte* const> upcoming);
};

struct Int8Kernels {
  std::size_t lanes;
  std::size_t strip_height;
  void (*quantize)(const InputTile& tile, std::size_t row, std::span<const float> values, Rounding rounding);
  // Nothing for a type of floats.
  std::optional<Int8Product> (*product_for)(WeightType type);
  Int8Attention attention;
};

[[nodiscard]] constexpr std::size_t blocks_in(std::size_t inputs) { return (inputs + block_size - 1) / block_size; }

extern const Int8Kernels avx2_kernels, avx_vnni_kernels, avx512_kernels, avx512_vnni_kernels, neon_kernels;

// For the instruction set in use. Null for the portable one.
[[nodiscard]] const Int8Kernels* find_int8_kernels();
}  // namespace kernels::cpu
