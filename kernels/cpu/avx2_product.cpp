// The int8 product on AVX2: one loop for every weight type and every batch size.
#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/int8_product.h"

#if HWY_ARCH_X86_64
#include <immintrin.h>

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
#include "kernels/cpu/avx2_unpack.h"

namespace kernels::cpu::avx2 {
namespace {
constexpr std::size_t kLanes = 8;

void quantize(const InputTile& tile, std::size_t row, std::span<const float> values) {
  for (std::size_t first = 0, index = row; first < values.size(); first += kGroupSize, index += tile.rows) {
    __m256 x[4];
    __m256 largest = _mm256_setzero_ps();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      x[i] = _mm256_loadu_ps(&values[first + 8 * i]);
      largest = _mm256_max_ps(largest, _mm256_andnot_ps(_mm256_set1_ps(-0.0F), x[i]));
    }
    largest = _mm256_max_ps(largest, _mm256_permute2f128_ps(largest, largest, 1));
    largest = _mm256_max_ps(largest, _mm256_permute_ps(largest, 0x4e));
    largest = _mm256_max_ps(largest, _mm256_permute_ps(largest, 0xb1));
    const __m256 factor = 127 / _mm256_max_ps(largest, _mm256_set1_ps(1e-30F));
    const __m256i low = _mm256_packs_epi32(_mm256_cvtps_epi32(x[0] * factor), _mm256_cvtps_epi32(x[1] * factor));
    const __m256i high = _mm256_packs_epi32(_mm256_cvtps_epi32(x[2] * factor), _mm256_cvtps_epi32(x[3] * factor));
    const __m256i codes =
        _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));

    const __m256i biased = codes ^ _mm256_set1_epi8(-128);
    const __m256i eighths = _mm256_sad_epu8(biased, _mm256_setzero_si256());
    const __m256i halves = _mm256_add_epi64(eighths, _mm256_bsrli_epi128(eighths, 8));
    const __m256 half_sums = _mm256_cvtepi32_ps(halves) - 16 * 128;
    InputGroup& group = tile.groups[index];
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(group.codes), codes);
    group.scale = largest[0] * (1.0F / 127);
    group.half_sums[0] = half_sums[0];
    group.half_sums[1] = half_sums[4];
    group.sum = half_sums[0] + half_sums[4];
  }
}

// Inputs 4i to 4i + 3, in every lane.
HWY_INLINE __m256i quad(const InputGroup& in, int i) {
  std::int32_t codes;
  std::memcpy(&codes, in.codes + 4 * i, sizeof codes);
  return _mm256_set1_epi32(codes);
}

HWY_INLINE __m256i add_pairs(__m256i pairs) { return _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)); }

// Keeps the compiler from reordering a sum into a tree, for which it has too few registers.
HWY_INLINE __m256i in_order(__m256i sum) {
  asm("" : "+x"(sum));
  return sum;
}

// The weights' dot product with the input's codes. Narrow codes are summed in 16 bits for as long as that is safe.
template <int kBits, int kParts>
HWY_INLINE __m256 dot(const WeightGroup<kBits, kParts>& weights, const InputGroup& in) {
  constexpr int kQuads = 8 / kParts;
  constexpr int kRun = std::min(kQuads, 128 >> kBits);
  __m256 total = _mm256_setzero_ps();
#pragma GCC unroll 2
  for (int part = 0; part < kParts; ++part) {
    __m256i sum = _mm256_setzero_si256();
    __m256i pairs = sum;
#pragma GCC unroll 8
    for (int i = part * kQuads; i < (part + 1) * kQuads; ++i) {
      const __m256i products = _mm256_maddubs_epi16(weights.codes[i], quad(in, i));
      pairs = i % kRun == 0 ? products : in_order(_mm256_add_epi16(pairs, products));
      if ((i + 1) % kRun == 0) sum = _mm256_add_epi32(sum, add_pairs(pairs));
    }
    const __m256 exact = _mm256_cvtepi32_ps(sum);
    total = part == 0 ? exact * weights.scale[0] : _mm256_fmadd_ps(exact, weights.scale[part], total);
    total = _mm256_fnmadd_ps(weights.offset[part], _mm256_set1_ps(kParts == 1 ? in.sum : in.half_sums[part]), total);
  }
  return total;
}

// The instruction takes one unsigned operand, so each weight's sign moves to its input.
HWY_INLINE __m256 dot(const ByteGroup& weights, const InputGroup& in) {
  __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const __m256i inputs = _mm256_sign_epi8(quad(in, i), weights.codes[i]);
    sum = in_order(_mm256_add_epi32(sum, add_pairs(_mm256_maddubs_epi16(weights.magnitudes[i], inputs))));
  }
  return _mm256_cvtepi32_ps(sum) * weights.scale;
}

// Runs each unpacked group, while it sits in registers, past every row of the input tile.
template <bool kOneRow>
struct Accumulator {
  InputTile in;
  __m256* sums;

  template <class Group>
  HWY_INLINE void add(const Group& weights) {
    const std::size_t rows = kOneRow ? 1 : in.rows;
    for (std::size_t row = 0; row < rows; ++row) {
      const InputGroup& x = in.groups[row];
      sums[row] = _mm256_fmadd_ps(dot(weights, x), _mm256_set1_ps(x.scale), sums[row]);
    }
    in.groups += rows;
  }
};

// Each lane walks down its own eighth of the rows. A core reads eight long streams far faster than it reads one.
template <class Type, bool kOneRow>
HWY_NOINLINE void multiply_strips(Rows out, const Matrix& weights, const InputTile& in) {
  const std::size_t strips = weights.outputs / kLanes;
  const std::size_t row_bytes = weights.row_bytes();
  const std::size_t block_bytes = format_of(weights.type).block_bytes;
  const std::size_t rows = kOneRow ? 1 : in.rows;
  Blocks blocks{weights.data, strips * row_bytes};
  for (std::size_t strip = 0; strip < strips; ++strip) {
    __m256 sums[kOneRow ? 1 : kTileRows];
    for (std::size_t row = 0; row < rows; ++row) sums[row] = _mm256_setzero_ps();
    Accumulator<kOneRow> accumulator{in, sums};
    for (const std::byte* end = blocks.first + row_bytes; blocks.first < end; blocks.first += block_bytes) {
      Type::unpack(blocks, accumulator);
    }
    for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) out[row][lane * strips + strip] = sums[row][lane];
    }
  }
}

template <class Type>
void multiply(Rows out, const Matrix& weights, const InputTile& in) {
  const auto run = in.rows == 1 ? multiply_strips<Type, true> : multiply_strips<Type, false>;
  std::size_t done = 0;
  while (weights.outputs - done >= kLanes) {
    // An odd number of strips keeps the streams out of each other's cache sets.
    const std::size_t count = (((weights.outputs - done) / kLanes - 1) | 1) * kLanes;
    run(out.columns(done, count), weights.slice(done, count), in);
    done += count;
  }
  const std::size_t left_over = weights.outputs - done;
  if (left_over == 0) return;

  std::vector<std::byte> padded(kLanes * weights.row_bytes());
  std::copy_n(weights.row(done), left_over * weights.row_bytes(), padded.begin());
  float results[kTileRows][kLanes];
  run({results[0], in.rows, kLanes}, {weights.type, padded.data(), kLanes, weights.inputs}, in);
  for (std::size_t row = 0; row < in.rows; ++row) std::copy_n(results[row], left_over, out[row] + done);
}

Int8Kernels::Product product_for(WeightType type) {
  switch (type) {
    case WeightType::q8_0:
      return multiply<Q8_0>;
    case WeightType::q4_0:
      return multiply<Q4Or5_0<4>>;
    case WeightType::q5_0:
      return multiply<Q4Or5_0<5>>;
    case WeightType::q4_k:
      return multiply<Q4Or5_K<4>>;
    case WeightType::q5_k:
      return multiply<Q4Or5_K<5>>;
    case WeightType::q6_k:
      return multiply<Q6_K>;
    default:
      return nullptr;
  }
}

constexpr Int8Kernels kKernels{quantize, product_for};
}  // namespace
}  // namespace kernels::cpu::avx2
HWY_POP_ATTRIBUTES
#endif

namespace kernels::cpu {
const Int8Kernels* find_int8_kernels() {
#if HWY_ARCH_X86_64
  if (hwy::SupportedTargets() & HWY_AVX2) return &avx2::kKernels;
#endif
  return nullptr;
}
}  // namespace kernels::cpu
