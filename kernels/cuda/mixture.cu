#include <algorithm>
#include <vector>

#include "kernels/cuda/kernel.cuh"
#include "kernels/cuda/mixture.h"

namespace kernels::cuda {
namespace {
// The best experts of each token, their softmax, and the tiles of rows that share an expert. A short batch does all
// that in one launch; a long one chooses with many blocks first.
struct Router {
  static constexpr const char* name = "router";
  static constexpr int block_threads = 1024;
  Rows scores;
  Route* routes;
  int* row_of;
  int* sources;
  Tile* tiles;
  int used;
  int tile_count;
  int tile_rows;
  short chooses;
  short groups;

  DEVICE void operator()() const {
    if (chooses) {
      for (std::size_t token = thread_in_grid() / warp_size; token < scores.count;
           token += threads_in_grid() / warp_size)
        choose(token);
    }
    if (groups) group();
  }

  // Lane i keeps the expert of rank i.
  DEVICE void choose(std::size_t token) const {
    const float* score = scores[token];
    Ranked previous = ~Ranked{0};
    unsigned own = 0;
    for (int rank = 0; rank < used; ++rank) {
      Ranked best = 0;
      for (unsigned expert = lane(); expert < scores.width; expert += warp_size) {
        const Ranked key = ranked(score[expert], expert);
        if ((rank == 0 || key < previous) && key > best) best = key;
      }
      previous = across_lanes(best, Larger());
      if (lane() == rank) own = index_of(previous);
    }
    const float largest = __shfl_sync(all_lanes, score[own], 0);
    const float weight = lane() < used ? __expf(score[own] - largest) : 0;
    float nan_or_zero = 0;  // A NaN with its sign set ranks last.
    for (unsigned expert = lane(); expert < scores.width; expert += warp_size) nan_or_zero += score[expert] * 0;
    const float total = across_lanes(weight + nan_or_zero, Plus());
    if (lane() < used) routes[token * used + lane()] = {own, __fdividef(weight, total)};
  }

  // The order of rows and tiles is left to chance, and changes no result.
  DEVICE void group() const {
    const int experts = static_cast<int>(scores.width);
    const int count = static_cast<int>(scores.count) * used;
    const int first = static_cast<int>(threadIdx.x);
    const int step = static_cast<int>(blockDim.x);
    int* of_expert = reinterpret_cast<int*>(shared_memory());  // First its count of rows, then its next row.
    int* rows_taken = of_expert + experts;
    int* tiles_taken = rows_taken + 1;
    for (int i = first; i < experts + 2; i += step) of_expert[i] = 0;
    __syncthreads();
    for (int route = first; route < count; route += step) atomicAdd(&of_expert[routes[route].expert], 1);
    __syncthreads();
    for (int expert = first; expert < experts; expert += step) {
      const int rows = of_expert[expert];
      if (rows == 0) continue;
      const int start = of_expert[expert] = atomicAdd(rows_taken, rows);
      for (int row = 0; row < rows; row += tile_rows)
        tiles[atomicAdd(tiles_taken, 1)] = {expert, start + row, min(tile_rows, rows - row)};
    }
    __syncthreads();
    for (int tile = *tiles_taken + first; tile < tile_count; tile += step) tiles[tile] = {0, 0, 0};
    for (int route = first; route < count; route += step) {
      const int row = row_of[route] = atomicAdd(&of_expert[routes[route].expert], 1);
      sources[row] = route / used;
    }
  }
};

// In the order of each token's own ranking.
struct Combine {
  static constexpr const char* name = "combine_experts";
  static constexpr int block_threads = 128;
  Rows out;
  Rows down;
  Rows rest;  // May have no data.
  const Route* routes;
  const int* row_of;
  const int* slots;
  std::size_t used;

  DEVICE void operator()() const {
    const std::size_t token = blockIdx.y;
    const std::size_t i = thread_in_grid();
    if (i >= out.width) return;
    float sum = rest.data ? rest[token][i] : 0;
#pragma unroll 8
    for (std::size_t route = token * used; route < (token + 1) * used; ++route) {
      if (!slots || slots[routes[route].expert] >= 0) sum += routes[route].weight * down[row_of[route]][i];
    }
    out[token][i] = sum;
  }
};
}  // namespace

Mixture::Mixture(Device& device, Rows in, Rows scores, const Experts& experts)
    : device_(device), used_(experts.used), in_{in} {
  const std::size_t count = in.count * used_;
  const bool is_short = in.count <= short_rows;
  // Few of a short batch's tokens share an expert.
  const std::size_t tile_rows = is_short ? (in.count == 1 ? 1 : 4) : long_tile_rows;
  const std::size_t tile_count = std::min(count, scores.width + count / tile_rows);
  Scratch& scratch = device.scratch;
  routes_ = scratch.take<Route>(count);
  row_of_ = scratch.take<int>(count);
  Router router{scores,
                routes_,
                row_of_,
                scratch.take<int>(count),
                scratch.take<Tile>(tile_count),
                static_cast<int>(used_),
                static_cast<int>(tile_count),
                static_cast<int>(tile_rows),
                true,
                is_short};
  tiling_ = {.tiles = router.tiles, .sources = router.sources, .count = tile_count, .tile_rows = tile_rows};
  gate_.rows = scratch.rows(count, experts.gate.first.outputs);
  up_ = scratch.rows(count, experts.up.first.outputs);
  down_ = scratch.rows(count, experts.down.first.outputs);

  const std::size_t threads = std::min<std::size_t>(in.count * warp_size, Router::block_threads);
  const std::size_t shared_bytes = (scores.width + 2) * sizeof(int);
  launch(device, router, {pieces_of(in.count * warp_size, threads)}, shared_bytes, threads);
  if (is_short) return;
  router.chooses = false;
  router.groups = true;
  launch(device, router, {}, shared_bytes);
}

const int* Mixture::pass(std::span<const int> slots) { return slots.empty() ? nullptr : device_.queue.pass(slots); }

void Mixture::multiply(std::span<const Weights> weights, std::span<const int> slots) {
  const bool is_down = weights.front().part == Part::down;
  std::vector<Target> targets;
  targets.reserve(weights.size());
  for (const auto& [part, stack] : weights)
    targets.emplace_back(is_down ? down_ : (part == Part::up ? up_ : gate_.rows), stack);
  Tiling tiling = tiling_;
  tiling.slots = pass(slots);
  if (is_down) tiling.sources = nullptr;
  cuda::multiply(device_, targets, is_down ? gate_ : in_, tiling);
}

// The rows of experts that were passed over hold anything, and are never read again.
void Mixture::activate() { silu_times(device_, gate_.rows, up_); }

void Mixture::combine(Rows out, std::span<const int> slots, const std::optional<Rows>& rest) {
  launch(device_, Combine{out, down_, rest.value_or(Rows()), routes_, row_of_, pass(slots), used_},
         {pieces_of(out.width, Combine::block_threads), out.count});
}
}  // namespace kernels::cuda
