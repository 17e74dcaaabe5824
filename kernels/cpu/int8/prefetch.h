// Ways to have the weights arrive before the tile loop needs them.
#pragma once

#include "kernels/cpu/int8/blocks.h"

namespace kernels::cpu {
namespace {
constexpr std::size_t line_bytes = 64;

// Asks for the next strip bit by bit during the work on this one: a burst would stall until memory had answered.
class StripPrefetcher {
 public:
  // Over so many ticks it asks for `bytes` of each stream.
  HWY_INLINE StripPrefetcher(std::size_t streams, std::size_t apart, std::size_t bytes, std::size_t ticks)
      : streams_(streams), apart_(apart), tick_bytes_(bytes / ticks + 1) {}
  static HWY_INLINE StripPrefetcher of_one_piece(std::size_t bytes, std::size_t ticks) {
    const std::size_t streams = std::clamp<std::size_t>(bytes / least_stream_bytes, 1, most_streams);
    return {streams, bytes / streams, bytes / streams, ticks};
  }

  HWY_INLINE void aim_at(const std::byte* strip) { next_ = due_ = strip; }
  HWY_INLINE void tick() {
    for (due_ += tick_bytes_; next_ < due_; next_ += line_bytes) {
      const std::byte* line = next_;
      for (std::size_t left = streams_; left > 0; --left, line += apart_) __builtin_prefetch(line, 0, 2);
    }
  }

 private:
  // A core reads several streams faster than one, if each is long enough for its own prefetcher to join in.
  static constexpr std::size_t most_streams = 5;
  static constexpr std::size_t least_stream_bytes = 13'000;

  const std::byte* next_ = nullptr;
  const std::byte* due_ = nullptr;
  std::size_t streams_;
  std::size_t apart_;
  std::size_t tick_bytes_;
};

// For lanes that each read on from row to row. The processor follows up to eight by itself, unless a block is so long
// that its unpacker jumps about in it, or has two or three bits a weight and is read in short bursts.
template <std::size_t BlockBytes>
HWY_INLINE void prefetch_ahead(const Blocks& blocks, std::size_t group) {
  if constexpr (lane_count > 8 || BlockBytes > 3 * line_bytes || BlockBytes / line_bytes == 1) {
    // A block's groups take turns, each with some of the lines: a burst would stall.
    constexpr std::size_t lines = (BlockBytes + line_bytes - 1) / line_bytes;
    const std::size_t at = BlockBytes + line_bytes + group * lines * line_bytes / groups_in_block(BlockBytes);
    if (group * lines % groups_in_block(BlockBytes) >= lines) return;
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < lane_count; ++lane) __builtin_prefetch(blocks.row(lane) + at);
  }
}

constexpr std::size_t plane_lead_bytes = 1024;

// Repacked weights are asked for a group at a time, `group` being within the block.
template <std::size_t BlockBytes>
HWY_INLINE void prefetch_ahead(const RepackedBlocks& blocks, std::size_t group) {
  constexpr std::size_t group_bytes = BlockBytes / 16 * sizeof(Lanes) / groups_in_block(BlockBytes);
#pragma GCC unroll 2
  for (std::size_t at = 0; at < group_bytes; at += line_bytes) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i)
      __builtin_prefetch(blocks.plane(i) + plane_lead_bytes + group * group_bytes + at);
  }
  if (BlockBytes % 16 != 0 && group == 0) __builtin_prefetch(blocks.halves() + plane_lead_bytes / 2);
}
}  // namespace
}  // namespace kernels::cpu
