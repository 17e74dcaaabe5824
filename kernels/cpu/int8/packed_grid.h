// An IQ grid made small enough for permutes to look its points up.
#pragma once

namespace kernels::cpu {
namespace {
// A point as 16 bits, in which each weight has 2 or 4 that name its level.
template <class Point, std::size_t Size>
struct alignas(64) PackedGrid {
  static constexpr std::size_t level_bits = 16 / sizeof(Point);

  constexpr explicit PackedGrid(const std::array<Point, Size>& grid) {
    std::size_t found = 0;
    for (std::size_t point = 0; point < Size; ++point) {
      for (std::size_t bit = 0; bit < 16; bit += level_bits) {
        const auto magnitude = static_cast<std::uint8_t>(grid[point] >> (8 * bit / level_bits));
        std::size_t level = 0;
        while (level < found && levels[level] != magnitude) ++level;
        if (level == found) levels[found++] = magnitude;
        bytes[bit / 8][point] |= level << (bit % 8);
        words[point] |= level << bit;
      }
    }
    for (std::size_t i = 1 << level_bits; i < 64; ++i) levels[i] = levels[i % (1 << level_bits)];
  }

  std::uint8_t levels[64]{};  // Repeated, so that an index may have other bits above its own.
  std::uint16_t words[Size]{};
  std::uint8_t bytes[2][Size]{};  // The same, in two halves.
};

template <const auto& Codebook>
constexpr PackedGrid packed{Codebook};

// As in grid_gather.h. Each kind of permute has its own `look_up`.
template <const auto& Codebook>
struct Points {
  Lanes low;
  Lanes high;

  HWY_INLINE void look_up(Lanes* quads) const;
};
}  // namespace
}  // namespace kernels::cpu
