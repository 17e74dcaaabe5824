// The inner loop of attention: a tile of queries that share a KV head, over one stretch of positions.
#pragma once

#include <cstddef>

#include "kernels/cpu/int8/product.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
inline constexpr std::size_t tile_queries = 48;

struct AttentionTile {
  const KvLayer* cache;
  std::size_t kv_head;
  Rows queries;                // Scaled, and rotated like the keys. At most `tile_queries`.
  InputTile rounded;           // The same, for pages in quads.
  const std::size_t* visible;  // For each query, ascending: how many positions it may see.
  std::size_t first_position;  // A multiple of `block_size`.
  std::size_t end_position;
  // For each query: Σ e^(score − m) · value, then m, the largest score, then Σ e^(score − m).
  Rows partials;
};

// Pages are folded in one by one, or in quads four by four, in order. A position that a query cannot see leaves its
// bits unchanged.
void attend_tile(const AttentionTile& tile);
}  // namespace kernels::cpu
