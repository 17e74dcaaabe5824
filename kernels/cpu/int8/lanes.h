// The vector types, and what the compiler can do with them on any instruction set. `lane_count` comes first.
#pragma once

namespace kernels::cpu {
namespace {
using Lanes [[gnu::vector_size(4 * lane_count)]] = std::uint32_t;
using Integers [[gnu::vector_size(4 * lane_count)]] = std::int32_t;
using Floats [[gnu::vector_size(4 * lane_count)]] = float;
using Bytes [[gnu::vector_size(4 * lane_count)]] = std::uint8_t;
// A lane, each half of which names a point of an IQ grid.
using IndexPair [[gnu::may_alias]] = std::uint32_t;

// The same bits as another kind of vector.
template <class To>
HWY_INLINE To as(auto vector) {
  return reinterpret_cast<To>(vector);
}

HWY_INLINE Lanes load_lanes(const std::byte* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}
HWY_INLINE Lanes each_lane(std::uint32_t value) { return Lanes{} + value; }
HWY_INLINE Lanes each_byte(int value) { return each_lane(0x01010101U * static_cast<std::uint8_t>(value)); }
HWY_INLINE Floats each_float(float value) { return value - Floats{}; }
HWY_INLINE Floats to_floats(Lanes lanes) { return __builtin_convertvector(as<Integers>(lanes), Floats); }
HWY_INLINE Lanes add_bytes(Lanes lanes, int value) { return as<Lanes>(as<Bytes>(lanes) + as<Bytes>(each_byte(value))); }

// Lane i gets `first`, plus `step` for each `i % period`.
HWY_INLINE Lanes stepped(std::uint32_t first, std::uint32_t step, std::uint32_t period) {
  Lanes lanes{};
#pragma GCC unroll 16
  for (std::uint32_t i = 0; i < lane_count; ++i) lanes[i] = first + step * (i % period);
  return lanes;
}
// For a shuffle: in every byte, the index of its lane's first.
HWY_INLINE Lanes lane_starts() { return stepped(0, 0x04040404, 4); }

// In every byte, the `width` bits from bit `from`, moved to bit `to`.
HWY_INLINE Lanes bits(Lanes bytes, int from, int width, int to = 0) {
#ifdef FORETYPE_HAS_GFNI
  if (from != to) {
    // A matrix of bits, whose byte 7 − i says which bit goes to bit i.
    const std::uint64_t kept = 0x0102040810204080 & (~0ULL >> (64 - 8 * width) << (8 * (8 - to - width)));
    const std::uint64_t moved = from > to ? kept << (from - to) : kept >> (to - from);
    return as<Lanes>(_mm512_gf2p8affine_epi64_epi8(as<__m512i>(bytes), _mm512_set1_epi64(std::int64_t(moved)), 0));
  }
#endif
  return (from >= to ? bytes >> (from - to) : bytes << (to - from)) & each_byte(((1 << width) - 1) << to);
}
// The same in every lane.
HWY_INLINE Lanes field(Lanes lanes, int from, int width, int to = 0) {
  return (from >= to ? lanes >> (from - to) : lanes << (to - from)) & (((1U << width) - 1) << to);
}

// Hides where a value came from. Otherwise the compiler keeps more addresses than it has registers for.
template <class T>
HWY_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Walks along one matrix row for each lane, `stride` bytes apart.
class Blocks {
 public:
  HWY_INLINE Blocks(const std::byte* first, std::size_t stride) : stride_(stride), three_strides_(opaque(3 * stride)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < lane_count / 4; ++i) fourth_rows_[i] = first + 4 * i * stride;
  }
  HWY_INLINE void advance(std::size_t bytes) {
#pragma GCC unroll 4
    for (const std::byte*& start : fourth_rows_) start = opaque(start + bytes);
  }
  [[nodiscard]] HWY_INLINE const std::byte* row(std::size_t lane) const {
    return fourth_rows_[lane / 4] + (lane % 4 == 3 ? three_strides_ : lane % 4 * stride_);
  }
  template <class Vector>
  [[nodiscard]] HWY_INLINE Vector load(std::size_t lane, std::size_t at) const {
    Vector bytes;
    std::memcpy(&bytes, row(lane) + at, sizeof bytes);
    return bytes;
  }

 private:
  const std::byte* fourth_rows_[lane_count / 4];
  std::size_t stride_;
  std::size_t three_strides_;
};

// Walks along repacked weights, whose words already lie one row to a lane.
class RepackedBlocks {
 public:
  HWY_INLINE explicit RepackedBlocks(const Planes& planes) : at_(planes), three_apart_(opaque(3 * planes.apart)) {}
  HWY_INLINE void advance(std::size_t bytes) {
    at_.words = opaque(at_.words + bytes / 16 * sizeof(Lanes));
    at_.halves += bytes % 16 * lane_count;
  }
  [[nodiscard]] HWY_INLINE const std::byte* plane(std::size_t i) const {
    return at_.words + (i == 3 ? three_apart_ : i * at_.apart);
  }
  [[nodiscard]] HWY_INLINE const std::byte* halves() const { return at_.halves; }

 private:
  Planes at_;
  std::size_t three_apart_;
};
}  // namespace
}  // namespace kernels::cpu
