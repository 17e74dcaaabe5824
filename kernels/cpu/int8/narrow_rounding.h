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
// Of eight inputs, 0, 1, 4 and 5 meet in one 16-bit sum, and the others in another. Gives each its four's total.
HWY_INLINE __m256 sum_of_four(__m256 x) {
  x += _mm256_permute_ps(x, 0xb1);
  return x + _mm256_permute2f128_ps(x, x, 1);
}
// The larger of the positive and the negative inputs' totals, from their magnitudes' and their own.
HWY_INLINE __m256 one_sided(__m256 magnitudes, __m256 values) {
  return (sum_of_four(magnitudes) + magnitude(sum_of_four(values))) * 0.5F;
}

// For each of a group's inputs, what `largest_code` must reach. Gives the lanes' largest.
template <Rounding How>
HWY_INLINE __m256 find_ranges(__m256* ranges, const float* values) {
  __m256 x[4];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    x[i] = _mm256_loadu_ps(values + 8 * i);
    ranges[i] = How == Rounding::by_four ? one_sided(magnitude(x[i]), x[i]) : magnitude(x[i]);
  }
  const __m256 largest = _mm256_max_ps(_mm256_max_ps(ranges[0], ranges[1]), _mm256_max_ps(ranges[2], ranges[3]));
  if constexpr (How == Rounding::by_four) return largest;

  // Eight large inputs of one sign are rare, and cost their group a bit.
  const __m256 peak = largest_lane(largest);
  const __m256 eights = largest_lane(
      _mm256_max_ps(one_sided(ranges[0] + ranges[1], x[0] + x[1]), one_sided(ranges[2] + ranges[3], x[2] + x[3])));
  ranges[0] = peak + _mm256_and_ps(peak, _mm256_cmp_ps(eights, 4 * peak, _CMP_GT_OQ));
  return ranges[0];
}

// The multiplier with the least squared error for these codes, which takes a quarter off it.
HWY_INLINE __m256 refit(__m256 values, __m256 codes) {
  const __m256 best = sum_of_four(values * codes) / _mm256_max_ps(sum_of_four(codes * codes), _mm256_set1_ps(1));
  return _mm256_min_ps(_mm256_round_ps(best, _MM_FROUND_NINT), _mm256_set1_ps(multiplier_limit));
}

HWY_INLINE __m256i pack(__m256 a, __m256 b) { return _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)); }

HWY_INLINE void pack_group(InputGroup& group, const __m256* codes, const __m256* multipliers) {
  // Packing works within halves of a vector, which leaves the even quads of inputs before the odd ones.
  const __m256i bytes = _mm256_packs_epi16(pack(codes[0], codes[1]), pack(codes[2], codes[3]));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(group.codes),
                      _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  const __m256i words = pack(_mm256_shuffle_ps(multipliers[0], multipliers[1], 0x88),
                             _mm256_shuffle_ps(multipliers[2], multipliers[3], 0x88));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(group.multipliers), _mm256_castsi256_si128(words));

  // Whole numbers below 2²⁴, so exact.
  const __m256 sums = sum_of_four(_mm256_hadd_ps(codes[0] * multipliers[0] + codes[1] * multipliers[1],
                                                 codes[2] * multipliers[2] + codes[3] * multipliers[3]));
  group.minus_half_sums[0] = -sums[0];
  group.minus_half_sums[1] = -sums[2];
  group.minus_sum = -(sums[0] + sums[2]);
}

template <Rounding How>
void quantize_block(Inputs& block, const float* values, std::size_t groups) {
  __m256 ranges[block_groups][4];
  __m256 largest = _mm256_set1_ps(1e-30F);
  __m256 nan_or_zero{};
  for (std::size_t g = 0; g < groups; ++g) {
    const float* x = values + g * group_size;
    largest = _mm256_max_ps(largest, find_ranges<How>(ranges[g], x));
    nan_or_zero +=
        (_mm256_loadu_ps(x) + _mm256_loadu_ps(x + 8) + _mm256_loadu_ps(x + 16) + _mm256_loadu_ps(x + 24)) * 0;
  }
  largest = largest_lane(largest);
  const __m256 halves = sum_of_four(nan_or_zero);
  block.scale = largest[0] / (largest_code * largest_multiplier) + (halves[0] + halves[2]);

  const __m256 to_multiplier = largest_multiplier / largest;
  for (std::size_t g = 0; g < groups; ++g) {
    __m256 multipliers[4];
    __m256 codes[4];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      // The slack keeps a whole number from being rounded up for its last bit, and is too small to raise a code.
      const __m256 least = ranges[g][How == Rounding::by_four ? i : 0] * to_multiplier - 0.002F;
      const __m256 multiplier = _mm256_max_ps(_mm256_ceil_ps(least), _mm256_set1_ps(1));
      const __m256 x = _mm256_loadu_ps(values + g * group_size + 8 * i) * (largest_code * to_multiplier);
      codes[i] = _mm256_round_ps(x * (1 / multiplier), _MM_FROUND_NINT);
      multipliers[i] = How == Rounding::by_four ? refit(x, codes[i]) : multiplier;
    }
    pack_group(block.groups[g], codes, multipliers);
  }
}

inline void round_block(Inputs& block, std::span<const float> values, Rounding rounding) {
  const auto run =
      rounding == Rounding::by_four ? quantize_block<Rounding::by_four> : quantize_block<Rounding::by_group>;
  run(block, values.data(), values.size() / group_size);
}
}  // namespace
}  // namespace kernels::cpu
