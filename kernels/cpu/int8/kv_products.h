// Attention's products over q8_0 pages in quads. Keys are read as a matrix of Q8_0 weights, whose rows are positions.
// Values are multiplied where they lie: their weights are never negative, so those can be the unsigned bytes.
#pragma once

#include "kernels/cpu/int8/tile_loop.h"
#include "kernels/cpu/int8/unpack.h"

namespace kernels::cpu {
namespace {
inline void score_keys(Rows scores, const std::byte* keys, std::size_t head_size, std::size_t slots,
                       const InputTile& queries, const std::byte* upcoming) {
  const KvPlane plane({KvType::q8_0, 1, head_size});
  StripPrefetcher prefetcher(1, 0, plane.bytes, page_tokens / strip_height * ticks_in_strip(head_size, queries.rows));
  prefetcher.aim_at(upcoming);
  for (std::size_t first = 0; first < slots; first += strip_height) {
    const auto unpack = [&](Panel& panel, std::size_t block, std::size_t groups) {
      for (std::size_t v = 0; v < vectors; ++v) {
        const std::size_t slot = first + v * lane_count;
        PanelSink<Q8_0> sink{panel[v], prefetcher};
        for (std::size_t g = block * block_groups; g < block * block_groups + groups; ++g) {
          const std::byte* quads = keys + place_in_quads(slot, g * group_size, head_size);
#pragma GCC unroll 8
          for (int i = 0; i < 8; ++i) sink.quad(0, i, Q8_0::recentre(load_lanes(quads + 4 * strip_width * i), 0));
          sink.scale(0, 0, load_halves(keys + plane.scales_offset + 2 * (g * page_tokens + slot)));
          sink.advance(1);
        }
      }
    };
    multiply_strip<Q8_0::Dot>(scores, first, head_size, queries, prefetcher, unpack);
  }
}

constexpr std::size_t run_slots = 16;
constexpr std::size_t block_runs = block_size / run_slots;

// One query's weights for a block of positions. Each array has an entry for each run, as `Weighing` scales it.
struct ValueWeights {
  std::uint32_t quads[4][block_runs];
  std::uint32_t steps[block_runs];
  float scale;
};
static_assert(sizeof(ValueWeights) <= sizeof(InputBlock));

// A lane works on a run.
inline void round_weights(InputBlock& block, const float* weights) {
  constexpr std::size_t turns = block_runs / lane_count;
  // Adding 1.5 · 2²³ leaves the rounded value in the low bits.
  constexpr float rounder = 0x1.8p23F;
  Lanes x[turns][run_slots];
  Floats ranges[turns][2];  // Of the even pairs and the odd.
  Floats totals{};
  for (std::size_t turn = 0; turn < turns; ++turn) {
    const Blocks runs(reinterpret_cast<const std::byte*>(weights + turn * lane_count * run_slots),
                      run_slots * sizeof(float));
    transpose32(x[turn], runs, 0);
    transpose32(x[turn] + 8, runs, 32);
    ranges[turn][0] = ranges[turn][1] = Floats{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < run_slots; ++i) Weighing::widen(ranges[turn][i / 2 % 2], as<Floats>(x[turn][i]));
    totals += ranges[turn][0] + ranges[turn][1];
  }
  float total = 1e-25F;
  for (std::size_t lane = 0; lane < lane_count; ++lane) total += totals[lane];

  auto& rounded = *new (&block) ValueWeights;
  rounded.scale = Weighing::scale_for(total);
  for (std::size_t turn = 0; turn < turns; ++turn) {
    Floats to_code[2];
    const Lanes steps = Weighing::choose_steps(to_code, ranges[turn], 1 / rounded.scale);
    std::memcpy(&rounded.steps[turn * lane_count], &steps, sizeof steps);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      Lanes quad{};
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        const Floats code = multiply_add(as<Floats>(x[turn][4 * i + k]), to_code[k / 2], each_float(rounder));
        quad |= field(as<Lanes>(code), 0, 8, 8 * k);
      }
      std::memcpy(&rounded.quads[i][turn * lane_count], &quad, sizeof quad);
    }
  }
}

// `Width` dimensions of the pages stay in the first-level cache while every query passes over them.
template <std::size_t Width>
HWY_NOINLINE void weigh_in_columns(Rows sums, std::span<const std::byte* const> values, std::size_t slots,
                                   const InputBlock* weights, std::span<const std::byte* const> upcoming) {
  constexpr std::size_t page_runs = page_tokens / run_slots;
  const std::size_t runs = (slots + run_slots - 1) / run_slots;
  const std::size_t plane_bytes = KvPlane({KvType::q8_0, 1, sums.width}).bytes;
  const std::size_t lines_a_run = plane_bytes / line_bytes / (sums.width / Width * sums.count * page_runs) + 1;
  std::size_t fetched = 0;  // Of each upcoming plane.
  for (std::size_t first = 0; first < sums.width; first += Width) {
    for (std::size_t row = 0; row < sums.count; ++row, fetched += page_runs * lines_a_run * line_bytes) {
      const auto& rounded = reinterpret_cast<const ValueWeights&>(weights[row]);
      Lanes totals[Width / lane_count]{};
      for (std::size_t run = 0; run < runs; ++run) {
        const std::size_t page = run / page_runs;
        for (std::size_t i = 0; fetched < plane_bytes && i < lines_a_run; ++i)
          __builtin_prefetch(upcoming[page] + fetched + (run % page_runs * lines_a_run + i) * line_bytes, 0, 2);
        const std::byte* start = opaque(values[page] + place_in_quads(first, run % page_runs * run_slots, page_tokens));
        const Lanes quads[] = {each_lane(rounded.quads[0][run]), each_lane(rounded.quads[1][run]),
                               each_lane(rounded.quads[2][run]), each_lane(rounded.quads[3][run])};
        const Lanes steps = each_lane(rounded.steps[run]);
#pragma GCC unroll 16
        for (std::size_t v = 0; v < Width / lane_count; ++v) {
          const std::byte* at = start + place_in_quads(v * lane_count, 0, page_tokens);
          const Lanes codes[] = {load_lanes(at), load_lanes(at + 4 * strip_width), load_lanes(at + 8 * strip_width),
                                 load_lanes(at + 12 * strip_width)};
          totals[v] = in_order(Weighing::add_run(totals[v], quads, codes, steps));
        }
      }
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Width / lane_count; ++v) {
        float* const place = sums[row] + first + v * lane_count;
        const Floats sum = multiply_add(Weighing::value_of(totals[v]), each_float(rounded.scale),
                                        as<Floats>(load_lanes(reinterpret_cast<const std::byte*>(place))));
        std::memcpy(place, &sum, sizeof sum);
      }
    }
  }
}

inline void weigh_values(Rows sums, std::span<const std::byte* const> values, std::size_t slots,
                         const InputBlock* weights, std::span<const std::byte* const> upcoming) {
  (sums.width % 64 == 0 ? weigh_in_columns<64> : weigh_in_columns<32>)(sums, values, slots, weights, upcoming);
}
}  // namespace
}  // namespace kernels::cpu
