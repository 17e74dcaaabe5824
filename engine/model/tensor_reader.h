// Looks up tensors by name, and refuses any whose shape is not the one that the forward pass will assume.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gguf/gguf.h"
#include "kernels/tensors.h"

namespace engine {
class TensorReader {
 public:
  explicit TensorReader(const Gguf& file, std::string prefix = {}) : file_(file), prefix_(std::move(prefix)) {}

  [[nodiscard]] bool has(std::string_view name) const;
  // For a matrix whose height no key states reliably.
  [[nodiscard]] std::size_t outputs_of(std::string_view name) const;

  [[nodiscard]] kernels::Matrix matrix(std::string_view name, std::size_t outputs, std::size_t inputs) const;
  [[nodiscard]] kernels::MatrixStack stack(std::string_view name, std::size_t count, std::size_t outputs,
                                           std::size_t inputs) const;
  [[nodiscard]] std::vector<float> floats(std::string_view name, std::size_t size, std::size_t rows = 1) const;
  // Empty if the tensor is absent.
  [[nodiscard]] std::vector<float> optional_floats(std::string_view name, std::size_t size) const;

 private:
  [[nodiscard]] const GgufTensor& find(std::string_view name) const;

  const Gguf& file_;
  std::string prefix_;
};
}  // namespace engine
