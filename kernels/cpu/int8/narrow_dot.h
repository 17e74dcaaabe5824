// The dot product for processors without VNNI, which add byte products in 16 bits.
// The unit defines `multiply_bytes` and `multiply_words` first: each adds neighbours' products, at twice the width.
//
// An input is `block scale · multiplier · code`. The instruction that widens sums from 16 bits to 32 multiplies them
// anyway, so an integer multiplier gives a few inputs a scale of their own at no cost.
//
// The inputs that share a multiplier are added up in two sums: one of the even pairs of inputs and one of the odd.
// Codes are chosen so that no weights can overflow a sum:
//   by_group  for weights of 5 bits, or of 6 with a sum for each half of the group. Of a half's eight inputs in one
//             sum, those of one sign add up to at most 520.
//   by_four   for weights of a whole byte. Of the four inputs in one sum, those of one sign add up to at most 128.
#pragma once

namespace kernels::cpu {
namespace {
struct InputGroup {
  std::int8_t codes[group_size];
  std::int16_t multipliers[4][2];  // For each eight inputs, for each of the two sums.
  float minus_sum;                 // −Σ multiplier · code, times the weights' code of zero.
  float minus_half_sums[2];
};

struct Inputs {
  InputGroup groups[block_groups];
  float scale;
};

constexpr int zero_code(Rounding rounding, int parts) { return rounding == Rounding::by_four ? 128 : 16 * parts; }

// Four bytes, in every lane.
HWY_INLINE Lanes broadcast(const void* from) {
  std::uint32_t bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return each_lane(bytes);
}

// The quickest that this instruction set can be, though such sums would overflow.
HWY_INLINE Lanes add_products(Lanes sum, Lanes codes, Lanes inputs) {
  using Words [[gnu::vector_size(sizeof(Lanes))]] = std::uint16_t;
  return as<Lanes>(as<Words>(sum) + as<Words>(multiply_bytes(codes, inputs)));
}

// The dot products of a group of inputs with a group of one matrix row in each lane.
template <Rounding How, int PartCount, bool IsCentred>
class NarrowDot {
 public:
  static constexpr Rounding rounds_by = How;
  static constexpr int parts = PartCount;
  static constexpr bool needs_offsets = !IsCentred;
  static constexpr int code_of_zero = zero_code(How, PartCount);
  static constexpr float offset_scale = 1.0F / code_of_zero;
  // Short runs are finished for one input row before the next begins, so that the sums fit in the registers.
  static constexpr int quads_at_once = rounds_by == Rounding::by_four ? 2 : 1;

  HWY_INLINE void add_quad(int i, Lanes codes, const Inputs& block, std::size_t group) {
    const InputGroup& x = block.groups[group];
    const Lanes quad = broadcast(x.codes + 4 * i);
    run_ = in_order(i % run_quads == 0 ? multiply_bytes(codes, quad) : add_products(run_, codes, quad));
    if ((i + 1) % run_quads != 0) return;
    const Lanes widened = multiply_words(run_, broadcast(x.multipliers[i / 2]));
    Lanes& sum = sums_[i / part_quads];
    sum = in_order(i % part_quads < run_quads ? widened : sum + widened);
  }
  HWY_INLINE void add_part_to(Floats& total, int part, Floats factor, Floats offset, const Inputs& block,
                              std::size_t group) const {
    const InputGroup& x = block.groups[group];
    const Floats minus_sum = each_float(parts == 1 ? x.minus_sum : x.minus_half_sums[part]);
    if constexpr (needs_offsets) {
      total = multiply_add(offset, minus_sum, multiply_add(to_floats(sums_[part]), factor, total));
    } else {
      total = multiply_add(to_floats(sums_[part]) + minus_sum, factor, total);
    }
  }

 private:
  static constexpr int part_quads = 8 / parts;
  // How many quads' products are added up in 16 bits.
  static constexpr int run_quads = rounds_by == Rounding::by_group ? part_quads : 2;

  Lanes run_;
  Lanes sums_[parts];
};

// Attention's weights, which are never negative, times its signed values, for a run of 16 positions. A weight is
// `scale · step · code`. The even pairs and the odd each have a whole number as their step, so that their eight codes
// add up to at most 258 and a sum of 16 bits holds them.
struct Weighing {
  static constexpr float most_codes = 254;    // Before rounding.
  static constexpr float most_steps = 32000;  // Of a block, together.

  static HWY_INLINE void widen(Floats& range, Floats weights) { range += weights; }
  static HWY_INLINE float scale_for(float total) { return total / (most_codes * most_steps); }
  static HWY_INLINE Lanes choose_steps(Floats* to_code, const Floats* ranges, float inverse_scale) {
    Lanes both{};
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      const auto step = as<Lanes>(__builtin_convertvector(ranges[k] * (inverse_scale / most_codes), Integers) + 1);
      to_code[k] = inverse_scale / to_floats(step);
      both |= step << 16 * k;
    }
    return both;
  }
  static HWY_INLINE Lanes add_run(Lanes total, const Lanes* weights, const Lanes* values, Lanes steps) {
    Lanes run = multiply_bytes(weights[0], values[0]);
#pragma GCC unroll 3
    for (int i = 1; i < 4; ++i) run = add_products(run, weights[i], values[i]);
    return total + multiply_words(run, steps);
  }
  static HWY_INLINE Floats value_of(Lanes total) { return to_floats(total); }
};

template <int CodeBits, int PartCount, bool IsCentred>
using DotFor = NarrowDot<CodeBits <= 4 + PartCount ? Rounding::by_group : Rounding::by_four, PartCount, IsCentred>;
}  // namespace
}  // namespace kernels::cpu
