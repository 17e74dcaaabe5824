// The dot product for processors that add four byte products straight into a 32-bit sum: VNNI and NEON.
// The unit defines `add_products` and `codes_are_signed` first.
//
// Inputs have a float scale for each group of 32. Beside fine weights, whose own error would not hide the inputs', they
// have one for each half: that halves what an outlier costs.
#pragma once

namespace kernels::cpu {
namespace {
constexpr std::size_t half_size = group_size / 2;
constexpr std::size_t halves_per_block = block_size / half_size;

// Each array has one entry for each half, so that rounding can work on a half in each lane.
struct Inputs {
  std::uint32_t quads[4][halves_per_block];
  float scales[halves_per_block];
  // −zero · Σ code over the inputs that share a scale: takes the weights' zero out.
  std::uint32_t starts[halves_per_block];
  float half_sums[halves_per_block];  // scale · Σ code
  float sums[block_groups];
  static constexpr float scale = 1;
};

constexpr int zero_code = codes_are_signed ? 0 : 128;

// The dot products of a group of inputs with a group of one matrix row in each lane.
template <Rounding How, int PartCount, bool IsCentred>
class WideDot {
 public:
  static constexpr Rounding rounds_by = How;
  static constexpr int parts = PartCount;
  static constexpr bool needs_offsets = !IsCentred;
  static constexpr int code_of_zero = zero_code;
  static constexpr float offset_scale = -1;
  static constexpr int quads_at_once = 1;

  HWY_INLINE void add_quad(int i, Lanes codes, const Inputs& x, std::size_t group) {
    const std::size_t half = 2 * group + i / 4;
    if (i % run_quads == 0) run_ = IsCentred && !codes_are_signed ? each_lane(x.starts[half]) : Lanes{};
    run_ = add_products(run_, codes, each_lane(x.quads[i % 4][half]));
    if ((i + 1) % run_quads != 0) return;
    const Floats scale = each_float(x.scales[half]);
    Floats& sum = sums_[i / 4 % parts];
    sum = i >= run_quads && parts == 1 ? multiply_add(to_floats(run_), scale, sum) : to_floats(run_) * scale;
  }
  HWY_INLINE void add_part_to(Floats& total, int part, Floats factor, Floats offset, const Inputs& x,
                              std::size_t group) const {
    total = multiply_add(sums_[part], factor, total);
    if constexpr (needs_offsets) {
      total = multiply_add(offset, each_float(parts == 1 ? x.sums[group] : x.half_sums[2 * group + part]), total);
    }
  }

 private:
  static constexpr int run_quads = rounds_by == Rounding::by_group ? 8 : 4;

  Lanes run_;
  Floats sums_[parts];
};

// Attention's weights, which are never negative, times its signed values, for a run of 16 positions. A weight is
// `step · code`. Steps and totals are floats.
struct Weighing {
  static constexpr float largest_code = codes_are_signed ? 127 : 255;

  // The larger of the two, or NaN if either is: such bits are larger than any number's.
  static HWY_INLINE void widen(Floats& range, Floats weights) {
    range = as<Lanes>(range) > as<Lanes>(weights) ? range : weights;
  }
  static HWY_INLINE float scale_for(float total) { return 1 + total * 0; }
  static HWY_INLINE Lanes choose_steps(Floats* to_code, const Floats* ranges, float /*inverse_scale*/) {
    Floats largest = each_float(1e-33F);
    widen(largest, ranges[0]);
    widen(largest, ranges[1]);
    to_code[0] = to_code[1] = largest_code / largest;
    return as<Lanes>(largest * (1 / largest_code));
  }
  static HWY_INLINE Lanes add_run(Lanes total, const Lanes* weights, const Lanes* values, Lanes steps) {
    Lanes run{};
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) run = add_products(run, weights[i], values[i]);
    return as<Lanes>(multiply_add(to_floats(run), as<Floats>(steps), as<Floats>(total)));
  }
  static HWY_INLINE Floats value_of(Lanes total) { return as<Floats>(total); }
};

template <int CodeBits, int PartCount, bool IsCentred>
using DotFor = WideDot<CodeBits <= 5 && PartCount == 1 ? Rounding::by_group : Rounding::by_half, PartCount, IsCentred>;

template <class T>
HWY_INLINE void store_lanes(T* to, auto vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// Each half's lane gets that of the other half of its group.
HWY_INLINE Lanes other_half(Lanes lanes) {
  using Pairs [[gnu::vector_size(sizeof(Lanes))]] = std::uint64_t;
  return as<Lanes>(as<Pairs>(lanes) << 32 | as<Pairs>(lanes) >> 32);
}

// Rounds `lane_count` halves, from the one numbered `first`.
HWY_INLINE void round_halves(Inputs& block, const float* values, std::size_t first, bool by_group) {
  // Adding 1.5 · 2²³ leaves the rounded value in the low bits.
  constexpr float rounder = 0x1.8p23F;
  const Blocks halves(reinterpret_cast<const std::byte*>(values + first * half_size), half_size * sizeof(float));
  Lanes x[half_size];
  transpose32(x, halves, 0);
  transpose32(x + 8, halves, 32);
  auto largest = as<Lanes>(each_float(1e-33F));
#pragma GCC unroll 16
  for (const Lanes value : x) largest = largest > (value & 0x7fffffff) ? largest : value & 0x7fffffff;
  if (by_group) largest = largest > other_half(largest) ? largest : other_half(largest);
  const Floats to_code = 127 / as<Floats>(largest);
  Lanes sum{};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    Lanes quad{};
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      quad |= field(as<Lanes>(multiply_add(as<Floats>(x[4 * i + k]), to_code, each_float(rounder))), 0, 8, 8 * k);
    }
    store_lanes(&block.quads[i][first], quad);
    sum = add_products(sum, each_byte(1), quad);
  }
  const Floats scale = as<Floats>(largest) * (1.0F / 127);
  store_lanes(&block.scales[first], scale);
  store_lanes(&block.starts[first], -(by_group ? sum + other_half(sum) : sum) * zero_code);
  store_lanes(&block.half_sums[first], to_floats(sum) * scale);
}

inline void round_block(Inputs& block, std::span<const float> values, Rounding rounding) {
  float padded[block_size];
  if (values.size() < block_size) std::fill(std::ranges::copy(values, padded).out, std::end(padded), 0.0F);
  for (std::size_t first = 0; first < halves_per_block; first += lane_count) {
    round_halves(block, values.size() < block_size ? padded : values.data(), first, rounding == Rounding::by_group);
  }
  for (std::size_t g = 0; g < block_groups; ++g) block.sums[g] = block.half_sums[2 * g] + block.half_sums[2 * g + 1];
}
}  // namespace
}  // namespace kernels::cpu
