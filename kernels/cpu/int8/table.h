// One instruction set's `Int8Kernels`.
#pragma once

#include "kernels/cpu/int8/kv_products.h"
#include "kernels/cpu/int8/repacked_loop.h"
#include "kernels/cpu/int8/tile_loop.h"
#include "kernels/cpu/int8/unpack.h"
#include "kernels/cpu/int8/unpack_tables.h"

namespace kernels::cpu {
namespace {
inline void quantize(const InputTile& tile, std::size_t row, std::span<const float> values, Rounding rounding) {
  for (std::size_t first = 0, index = row; first < values.size(); first += block_size, index += tile.rows) {
    round_block(*new (&tile.blocks[index]) Inputs, values.subspan(first, std::min(block_size, values.size() - first)),
                rounding);
  }
}

template <class Type>
constexpr Int8Product product{Type::Dot::rounds_by, multiply<Type>};
// The types that dense weights and heads have. Each takes a while to compile.
template <class Type>
constexpr Int8Product dense_product{Type::Dot::rounds_by, multiply<Type>, multiply_repacked<Type>};

inline std::optional<Int8Product> product_for(WeightType type) {
  switch (type) {
    case WeightType::q8_0:
      return dense_product<Q8_0>;
    case WeightType::q4_0:
      return product<Q4Or5_0<4>>;
    case WeightType::q5_0:
      return product<Q4Or5_0<5>>;
    case WeightType::q4_1:
      return product<Q4Or5_1<4>>;
    case WeightType::q5_1:
      return product<Q4Or5_1<5>>;
    case WeightType::q2_k:
      return product<Q2_K>;
    case WeightType::q3_k:
      return product<Q3_K>;
    case WeightType::q4_k:
      return dense_product<Q4Or5_K<4>>;
    case WeightType::q5_k:
      return dense_product<Q4Or5_K<5>>;
    case WeightType::q6_k:
      return dense_product<Q6_K>;
    case WeightType::iq2_xxs:
      return product<IQ2_XXS>;
    case WeightType::iq2_xs:
      return product<IQ2_XS>;
    case WeightType::iq2_s:
      return product<IQ2_S>;
    case WeightType::iq3_xxs:
      return product<IQ3_XXS>;
    case WeightType::iq3_s:
      return product<IQ3_S>;
    case WeightType::iq4_xs:
      return product<IQ4_XS>;
    case WeightType::iq4_nl:
      return product<IQ4_NL>;
    case WeightType::mxfp4:
      return product<MXFP4>;
    case WeightType::f32:
    case WeightType::f16:
    case WeightType::bf16:
      break;
  }
  return std::nullopt;
}

constexpr Int8Kernels kernel_table{
    lane_count, strip_height, quantize, product_for, {Q8_0::Dot::rounds_by, score_keys, round_weights, weigh_values}};
}  // namespace
}  // namespace kernels::cpu
