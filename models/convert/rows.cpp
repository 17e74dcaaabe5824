#include "models/convert/rows.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "kernels/half.h"
#include "support/error.h"

namespace models {
namespace {
struct Q8Block {
  static constexpr std::size_t weight_count = 32;
  static constexpr float largest_weight = 127 * 65504.0F;  // Beyond it the scale overflows.

  std::uint16_t scale;
  std::int8_t codes[weight_count];
};

Q8Block quantise(const float* weights) {
  float largest = 0;
  for (std::size_t i = 0; i < Q8Block::weight_count; ++i) largest = std::max(largest, std::abs(weights[i]));
  const float scale = largest / 127;
  const float inverse = std::isfinite(1 / scale) ? 1 / scale : 0;
  Q8Block block{.scale = kernels::to_half(scale)};
  for (std::size_t i = 0; i < Q8Block::weight_count; ++i) {
    // The same as std::round, without a library call for each weight.
    constexpr float just_under_half = 0x1.fffffep-2F;
    const float code = weights[i] * inverse;
    block.codes[i] = static_cast<std::int8_t>(code + std::copysign(just_under_half, code));
  }
  return block;
}

void write_rows(const engine::ByteSink& sink, const std::string& name, const TensorRows& rows,
                kernels::WeightType type) {
  const std::size_t count =
      std::accumulate(rows.shape.begin(), rows.shape.end() - 1, std::size_t{1}, std::multiplies{});
  std::vector<float> values(rows.shape.back());
  std::vector<Q8Block> blocks(values.size() / Q8Block::weight_count);
  for (std::size_t row = 0; row < count; ++row) {
    rows.read(values, row);
    if (!std::ranges::all_of(values, [](float value) { return std::abs(value) <= Q8Block::largest_weight; })) {
      throw support::Error("the weights for '" + name + "' hold an infinite, huge or undefined value",
                           "the checkpoint is damaged; fetch it again, or choose another");
    }
    if (type == kernels::WeightType::f32) {
      sink(std::as_bytes(std::span(values)));
    } else {
      for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i] = quantise(&values[i * Q8Block::weight_count]);
      sink(std::as_bytes(std::span(blocks)));
    }
  }
}
}  // namespace

TensorRows stored_rows(const StoredTensor& tensor, std::vector<std::size_t> shape) {
  const std::size_t row_bytes = kernels::format_of(tensor.type).bytes(shape.back());
  return {std::move(shape),
          [type = tensor.type, data = tensor.bytes.data(), row_bytes](std::span<float> values, std::size_t row) {
            kernels::decode(values, type, data + row * row_bytes);
          }};
}

TensorRows with_rows_from(TensorRows source, Origin origin) {
  return {std::move(source.shape), [read = std::move(source.read), origin = std::move(origin)](
                                       std::span<float> values, std::size_t row) { read(values, origin(row)); }};
}

TensorRows with_columns_from(TensorRows source, Origin origin) {
  return {std::move(source.shape),
          [read = std::move(source.read), origin = std::move(origin)](std::span<float> values, std::size_t row) {
            std::vector<float> unmoved(values.size());
            read(unmoved, row);
            for (std::size_t column = 0; column < values.size(); ++column) values[column] = unmoved[origin(column)];
          }};
}

TensorRows with_values(TensorRows source, float (*change)(float)) {
  return {std::move(source.shape), [read = std::move(source.read), change](std::span<float> values, std::size_t row) {
            read(values, row);
            std::ranges::transform(values, values.begin(), change);
          }};
}

TensorRows stacked(std::vector<TensorRows> matrices) {
  const std::size_t height = matrices.front().shape[0];
  std::vector shape = {matrices.size(), height, matrices.front().shape[1]};
  return {std::move(shape), [matrices = std::move(matrices), height](std::span<float> values, std::size_t row) {
            matrices[row / height].read(values, row % height);
          }};
}

engine::GgufTensorSource encoded(const std::string& name, TensorRows rows, kernels::WeightType type) {
  assert(type == kernels::WeightType::f32 || type == kernels::WeightType::q8_0);
  std::vector dims(rows.shape.rbegin(), rows.shape.rend());
  return {name, type, std::move(dims),
          [name, rows = std::move(rows), type](const engine::ByteSink& sink) { write_rows(sink, name, rows, type); }};
}
}  // namespace models
