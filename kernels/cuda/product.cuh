// What one block of threads does of a product.
#pragma once

#include "kernels/cuda/product.h"
#include "kernels/cuda/unpack.cuh"

namespace kernels::cuda {
struct Share {
  const Target& target;
  const std::uint8_t* weights;
  const int* sources;
  int first_output;
  int outputs;  // Of the whole matrix.
  int first_row;
  int rows;  // None, if the block has nothing to do.

  // Past the end, these two give the last one again, so that every thread can take part in loads and shuffles.
  DEVICE const std::uint8_t* weights_of(int output) const {
    return weights + min(output, outputs - 1) * target.row_bytes;
  }
  DEVICE int source_of(int row) const {
    row = first_row + min(row, rows - 1);
    return sources ? sources[row] : row;
  }
  DEVICE void store(int row, int output, float sum) const {
    if (row < rows && output < outputs)
      target.out[first_row + row][output] = sum + (target.bias ? target.bias[output] : 0);
  }
};

DEVICE Share share_of(const Product& product, int outputs_per_block) {
  int index = 0;
  while (blockIdx.x >= product.targets[index].end_block) ++index;
  const Target& target = product.targets[index];
  const int block = static_cast<int>(blockIdx.x - (index > 0 ? product.targets[index - 1].end_block : 0));

  const Tiling& tiling = product.tiling;
  const int first = static_cast<int>(blockIdx.y * tiling.tile_rows);
  const Tile tile =
      tiling.tiles
          ? tiling.tiles[blockIdx.y]
          : Tile{0, first, min(static_cast<int>(tiling.tile_rows), static_cast<int>(target.out.count) - first)};
  const int slot = tiling.slots ? tiling.slots[tile.expert] : tile.expert;
  return {.target = target,
          .weights = target.weights + max(slot, 0) * target.expert_bytes,
          .sources = tiling.sources,
          .first_output = block * outputs_per_block,
          .outputs = static_cast<int>(target.out.width),
          .first_row = tile.first,
          .rows = slot < 0 ? 0 : tile.count};
}
}  // namespace kernels::cuda
