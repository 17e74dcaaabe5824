// Two ways to have the weights arrive before the tile loop needs them.
#pragma once

namespace kernels::cpu {
namespace {
constexpr std::size_t line_bytes = 64;

// Asks for the next strip bit by bit during the work on this one: a burst would stall until memory had answered.
class StripPrefetcher {
 public:
  HWY_INLINE StripPrefetcher(std::size_t strip_bytes, std::size_t ticks)
      : streams_(std::clamp<std::size_t>(strip_bytes / least_stream_bytes, 1, most_streams)),
        stream_bytes_(strip_bytes / streams_),
        tick_bytes_(stream_bytes_ / ticks + 1) {}

  HWY_INLINE void aim_at(const std::byte* strip) { next_ = due_ = strip; }
  HWY_INLINE void tick() {
    for (due_ += tick_bytes_; next_ < due_; next_ += line_bytes) {
      const std::byte* line = next_;
      for (std::size_t left = streams_; left > 0; --left, line += stream_bytes_) __builtin_prefetch(line, 0, 2);
    }
  }

 private:
  // A core reads several streams faster than one, if each is long enough for its own prefetcher to join in.
  static constexpr std::size_t most_streams = 5;
  static constexpr std::size_t least_stream_bytes = 13'000;

  const std::byte* next_ = nullptr;
  const std::byte* due_ = nullptr;
  std::size_t streams_;
  std::size_t stream_bytes_;
  std::size_t tick_bytes_;
};

// For lanes that each read on from row to row. The processor follows up to eight by itself, unless a block is so long
// that its unpacker jumps about in it, or has two or three bits a weight and is read in short bursts.
template <std::size_t BlockBytes>
HWY_INLINE void prefetch_next_blocks(const Blocks& blocks) {
  if constexpr (lane_count > 8 || BlockBytes > 3 * line_bytes || BlockBytes / line_bytes == 1) {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < BlockBytes; at += line_bytes) {
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lane_count; ++lane)
        __builtin_prefetch(blocks.row(lane) + BlockBytes + line_bytes + at);
    }
  }
}
}  // namespace
}  // namespace kernels::cpu
