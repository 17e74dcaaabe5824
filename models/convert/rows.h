// A tensor as a recipe for each of its rows, so that it can be rearranged and written without being held in memory.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/gguf/writer.h"
#include "models/convert/safetensors.h"

namespace models {
struct TensorRows {
  std::vector<std::size_t> shape;  // The contiguous axis last; all the others count rows.
  std::function<void(std::span<float> values, std::size_t row)> read;
};

// For each place in the result, the place in the source from which it is taken.
using Origin = std::function<std::size_t(std::size_t)>;

[[nodiscard]] TensorRows stored_rows(const StoredTensor& tensor, std::vector<std::size_t> shape);
[[nodiscard]] TensorRows with_rows_from(TensorRows source, Origin origin);
[[nodiscard]] TensorRows with_columns_from(TensorRows source, Origin origin);
[[nodiscard]] TensorRows with_values(TensorRows source, float (*change)(float));
// Matrices of one shape, under a new first axis.
[[nodiscard]] TensorRows stacked(std::vector<TensorRows> matrices);

// As F32 or Q8_0. Writing throws support::Error at a weight that is not finite.
[[nodiscard]] engine::GgufTensorSource encoded(const std::string& name, TensorRows rows, kernels::WeightType type);
}  // namespace models
