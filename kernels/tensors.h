// Views of activations and weights. None owns its memory.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/weight_type.h"

namespace kernels {
// Activations: one row of floats for each token.
struct Rows {
  float* data = nullptr;
  std::size_t count = 0;
  std::size_t width = 0;
  std::size_t stride = width;

  [[nodiscard]] constexpr float* operator[](std::size_t row) const { return data + row * stride; }
  [[nodiscard]] Rows slice(std::size_t first, std::size_t rows) const { return {(*this)[first], rows, width, stride}; }
  [[nodiscard]] Rows columns(std::size_t first, std::size_t values) const {
    return {data + first, count, values, stride};
  }
};

// Rows that are divided into attention heads. Anything may lie between two heads.
struct Heads {
  Rows rows;
  std::size_t count = 0;
  std::size_t size = 0;
  std::size_t stride = size;

  [[nodiscard]] constexpr float* at(std::size_t row, std::size_t head) const { return rows[row] + head * stride; }
  [[nodiscard]] Heads slice(std::size_t first, std::size_t row_count) const {
    return {rows.slice(first, row_count), count, size, stride};
  }
};

// Weights as the model file holds them: one row of blocks for each output.
struct Matrix {
  WeightType type = WeightType::f32;
  const std::byte* data = nullptr;
  std::size_t outputs = 0;
  std::size_t inputs = 0;

  [[nodiscard]] std::size_t row_bytes() const { return format_of(type).bytes(inputs); }
  [[nodiscard]] const std::byte* row(std::size_t output) const { return data + output * row_bytes(); }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data, outputs * row_bytes()}; }
  [[nodiscard]] Matrix slice(std::size_t first, std::size_t count) const { return {type, row(first), count, inputs}; }
};

// One matrix for each expert, evenly spaced.
struct MatrixStack {
  Matrix first;
  std::size_t count = 0;
  std::size_t rows_apart = first.outputs;

  [[nodiscard]] Matrix operator[](std::size_t index) const { return first.slice(index * rows_apart, first.outputs); }
  // With whatever lies between the matrices.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return first.slice(0, (count - 1) * rows_apart + first.outputs).bytes();
  }
};

using Vector = std::span<const float>;
}  // namespace kernels
