#include "engine/model/tensor_reader.h"

#include <fmt/format.h>

#include "support/error.h"

namespace engine {
namespace {
constexpr const char* hint = "fetch or convert the model again, or choose another";

std::vector<std::size_t> without_trailing_ones(std::vector<std::size_t> dims) {
  while (dims.size() > 1 && dims.back() == 1) dims.pop_back();
  return dims;
}
}  // namespace

bool TensorReader::has(std::string_view name) const {
  return file_.find_tensor(prefix_ + std::string(name)) != nullptr;
}

const GgufTensor& TensorReader::find(std::string_view name) const {
  const GgufTensor* tensor = file_.find_tensor(prefix_ + std::string(name));
  if (!tensor) {
    throw support::Error(fmt::format("{} lacks the tensor '{}{}'", file_.path().string(), prefix_, name), hint);
  }
  return *tensor;
}

std::size_t TensorReader::outputs_of(std::string_view name) const {
  const std::vector<std::size_t>& dims = find(name).dims;
  return dims.size() > 1 ? dims[1] : 1;
}

kernels::MatrixStack TensorReader::stack(std::string_view name, std::size_t count, std::size_t outputs,
                                         std::size_t inputs) const {
  const GgufTensor& tensor = find(name);
  const std::vector<std::size_t> expected = without_trailing_ones({inputs, outputs, count});
  if (without_trailing_ones(tensor.dims) != expected) {
    throw support::Error(
        fmt::format("in {}, the tensor '{}' is {} where the model's shape needs {}", file_.path().string(), tensor.name,
                    fmt::join(tensor.dims, " x "), fmt::join(expected, " x ")),
        hint);
  }
  return {{tensor.type, tensor.bytes.data(), outputs, inputs}, count};
}

kernels::Matrix TensorReader::matrix(std::string_view name, std::size_t outputs, std::size_t inputs) const {
  return stack(name, 1, outputs, inputs).first;
}

std::vector<float> TensorReader::floats(std::string_view name, std::size_t size, std::size_t rows) const {
  const kernels::Matrix stored = matrix(name, rows, size);
  std::vector<float> values(rows * size);
  kernels::decode(values, stored.type, stored.data);
  return values;
}

std::vector<float> TensorReader::optional_floats(std::string_view name, std::size_t size) const {
  return has(name) ? floats(name, size) : std::vector<float>();
}
}  // namespace engine
