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
    high = field(high, 0, 2 * high_bits, 8) | field(high, 2 * high_bits, 2 * high_bits, 24);
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      const Lanes indices = (low >> 8 * k & 0x00ff00ff) | (high >> high_bits * k & 0x01000100 * ((1 << high_bits) - 1));
      pairs_[k] = indices * index_step<Codebook>;
    }
  }

  // As quads of magnitudes.
  HWY_INLINE void look_up(Lanes* quads) const {
    // Reading the indices back is faster than extracting them, which the compiler would prefer.
    const auto* indices = opaque(reinterpret_cast<const Index*>(pairs_));
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      gather<Codebook>(quads + sizeof(Codebook[0]) / 4 * k, indices + k % 2 * 2 * lane_count + k / 2);
    }
  }

 private:
  Lanes pairs_[2];  // Indices k and k + 2.
};
}  // namespace
}  // namespace kernels::cpu
