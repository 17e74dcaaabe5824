// Rounds activations to the blocks of narrow_dot.h.
#pragma once

#include "kernels/cpu/int8/narrow_dot.h"

namespace kernels::cpu {
namespace {
// Rounding can add 2 to a sum of four codes, and 255 · 128 still fits in 16 bits.
constexpr float largest_code = 126;
// A group's eight 16-bit sums fit in 32 bits with multipliers up to the limit. The largest leaves room for a refit.
constexpr float multiplier_limit = 8192;
constexpr float largest_multiplier = 64 * largest_code;

HWY_INLINE __m256 magnitude(__m256 x) { return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), x); }
HWY_INLINE __m256 largest_lane(__m256 x) {
  x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
  x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4e));
  return _mm256_max_ps(x, _mm256_permute_ps(x, 0xb1));
}

// A group's inputs, with each lane holding four that meet in one 16-bit sum: of each eight, 0, 1, 4 and 5, and then the
// others. That is the order of the multipliers.
using Fours = __m256[4];

HWY_INLINE void load_fours(Fours& fours, const float* values) {
#pragma GCC unroll 2
  for (std::size_t i = 0; i < 2; ++i) {
    const __m256 even = _mm256_loadu2_m128(values + 4 * i + 16, values + 4 * i);
    const __m256 odd = _mm256_loadu2_m128(values + 4 * i + 24, values + 4 * i + 8);
    fours[2 * i] = _mm256_shuffle_ps(even, odd, 0x88);
    fours[2 * i + 1] = _mm256_shuffle_ps(even, odd, 0xdd);
  }
}
HWY_INLINE __m256 sum_of(const Fours& x) { return (x[0] + x[1]) + (x[2] + x[3]); }
HWY_INLINE __m256 dot_of(const Fours& a, const Fours& b) {
  return _mm256_fmadd_ps(a[0], b[0], a[1] * b[1]) + _mm256_fmadd_ps(a[2], b[2], a[3] * b[3]);
}
// Adds the lane of the next or the last eight inputs, in the same half of the group.
HWY_INLINE __m256 with_other_eight(__m256 x) { return x + _mm256_permute_ps(x, 0x4e); }

// For each four, what `largest_code` must reach.
template <Rounding How>
HWY_INLINE __m256 range_of(const Fours& x) {
  const Fours sizes = {magnitude(x[0]), magnitude(x[1]), magnitude(x[2]), magnitude(x[3])};
  // The larger of the positive and the negative inputs' totals is half the sum of these two.
  if constexpr (How == Rounding::by_four) return (sum_of(sizes) + magnitude(sum_of(x))) * 0.5F;

  // Eight large inputs of one sign are rare, and cost their group a bit.
  const __m256 peak = largest_lane(_mm256_max_ps(_mm256_max_ps(sizes[0], sizes[1]), _mm256_max_ps(sizes[2], sizes[3])));
  const __m256 eights = largest_lane(with_other_eight(sum_of(sizes)) + magnitude(with_other_eight(sum_of(x)))) * 0.5F;
  return peak + _mm256_and_ps(peak, _mm256_cmp_ps(eights, 4 * peak, _CMP_GT_OQ));
}

// The multiplier with the least squared error for these codes, which takes a quarter off it.
HWY_INLINE __m256 refit(const Fours& values, const Fours& codes) {
  const __m256 best = dot_of(values, codes) / _mm256_max_ps(dot_of(codes, codes), _mm256_set1_ps(1));
  return _mm256_min_ps(_mm256_round_ps(best, _MM_FROUND_NINT), _mm256_set1_ps(multiplier_limit));
}

HWY_INLINE __m256i pack(__m256 a, __m256 b) { return _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)); }

template <Rounding How>
HWY_INLINE void pack_group(InputGroup& group, const Fours& codes, __m256 multipliers) {
  const __m256i bytes = _mm256_packs_epi16(pack(codes[0], codes[1]), pack(codes[2], codes[3]));
  const __m128i order = _mm_setr_epi8(0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(group.codes),
                      _mm256_shuffle_epi8(bytes, _mm256_set_m128i(order, order)));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(group.multipliers),
                   _mm256_castsi256_si128(_mm256_permute4x64_epi64(pack(multipliers, multipliers), 0x08)));

  // Whole numbers below 2²⁴, so exact.
  const __m256 pairs = with_other_eight(sum_of(codes) * -multipliers);
  const __m256 sums = pairs + _mm256_permute_ps(pairs, 0xb1);
  group.minus_half_sums[0] = sums[0] * zero_code(How, 2);
  group.minus_half_sums[1] = sums[4] * zero_code(How, 2);
  group.minus_sum = (sums[0] + sums[4]) * zero_code(How, 1);
}

template <Rounding How>
void quantize_block(Inputs& block, const float* values, std::size_t groups) {
  Fours fours[block_groups];
  __m256 ranges[block_groups];
  __m256 largest = _mm256_set1_ps(1e-30F);
  __m256 nan_or_zero{};
  for (std::size_t g = 0; g < groups; ++g) {
    load_fours(fours[g], values + g * group_size);
    ranges[g] = range_of<How>(fours[g]);
    largest = _mm256_max_ps(largest, ranges[g]);
    nan_or_zero += sum_of(fours[g]) * 0;
  }
  largest = largest_lane(largest);
  const __m256 pairs = with_other_eight(nan_or_zero);
  block.scale = largest[0] / (largest_code * largest_multiplier) + ((pairs[0] + pairs[1]) + (pairs[4] + pairs[5]));

  // In steps, since the processor cannot look far enough ahead to overlap one group's divisions with the next one's.
  const __m256 to_multiplier = largest_multiplier / largest;
  __m256 multipliers[block_groups];
  __m256 inverses[block_groups];
  for (std::size_t g = 0; g < groups; ++g) {
    // The slack keeps a whole number from being rounded up for its last bit, and is too small to raise a code.
    multipliers[g] = _mm256_max_ps(_mm256_ceil_ps(ranges[g] * to_multiplier - 0.002F), _mm256_set1_ps(1));
    inverses[g] = 1 / multipliers[g];
  }
  Fours codes[block_groups];
  for (std::size_t g = 0; g < groups; ++g) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      fours[g][i] *= largest_code * to_multiplier;
      codes[g][i] = _mm256_round_ps(fours[g][i] * inverses[g], _MM_FROUND_NINT);
    }
    if constexpr (How == Rounding::by_four) multipliers[g] = refit(fours[g], codes[g]);
  }
  for (std::size_t g = 0; g < groups; ++g) pack_group<How>(block.groups[g], codes[g], multipliers[g]);
}

inline void round_block(Inputs& block, std::span<const float> values, Rounding rounding) {
  const auto run =
      rounding == Rounding::by_four ? quantize_block<Rounding::by_four> : quantize_block<Rounding::by_group>;
  run(block, values.data(), values.size() / group_size);
}
}  // namespace
}  // namespace kernels::cpu
