// Looks up the points of an IQ grid in memory.
#pragma once

namespace kernels::cpu {
namespace {
// Four points for each lane. An unpacker names all of a block's before it looks any up, so that no load has to wait for
// its index to be stored.
template <const auto& Codebook>
class Points {
 public:
  Points() = default;
  // Byte k of `low` is the start of index k, and `high` holds the four indices' other bits, packed from bit 0.
  HWY_INLINE Points(Lanes low, Lanes high) {
    constexpr int high_bits = std::countr_zero(Codebook.size()) - 8;
    using Halves [[gnu::vector_size(sizeof(Lanes))]] = std::uint16_t;
    constexpr std::uint32_t step = index_step<Codebook>;
    const auto both = as<Halves>(shuffle(high, lane_starts() | 0x80008000));
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      // A product shifts each half by a distance of its own.
      const Lanes shifts = each_lane(256 * step >> high_bits * k | 256 * step >> high_bits * (k + 2) << 16);
      pairs_[k] = field_of_halves(low, 8 * k, std::countr_zero(step)) |
                  (as<Lanes>(both * as<Halves>(shifts)) & 0x01000100 * step * ((1 << high_bits) - 1));
    }
  }

  // As quads of magnitudes.
  HWY_INLINE void look_up(Lanes* quads) const {
    // Reading the indices back is faster than extracting them, which the compiler would prefer.
    constexpr std::size_t point_quads = sizeof(Codebook[0]) / 4;
    const auto* indices = opaque(reinterpret_cast<const IndexPair*>(pairs_));
    gather<Codebook>(quads, quads + 2 * point_quads, indices);
    gather<Codebook>(quads + point_quads, quads + 3 * point_quads, indices + lane_count);
  }

 private:
  // In each half, the byte from bit `from`, moved to bit `to`.
  static HWY_INLINE Lanes field_of_halves(Lanes lanes, int from, int to) {
    return (from >= to ? lanes >> (from - to) : lanes << (to - from)) & 0x00ff00ffU << to;
  }

  Lanes pairs_[2];  // Indices k and k + 2.
};
}  // namespace
}  // namespace kernels::cpu
