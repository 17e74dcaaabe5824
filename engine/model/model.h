// A model that is ready to run: its files, its shape, its weights and its tokenizer.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/engine.h"
#include "engine/gguf/gguf.h"
#include "engine/model/weights.h"
#include "engine/tokenizer/tokenizer.h"

namespace engine {
class Model {
 public:
  // The MTP layer is read only if the options draft with it. Throws support::Error.
  explicit Model(const EngineOptions& options);

  [[nodiscard]] const Gguf& file() const { return file_; }
  [[nodiscard]] const Hyperparameters& shape() const { return shape_; }
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

  // Of the weights that one step of the trunk reads.
  [[nodiscard]] std::size_t bytes_per_token() const;
  // Reads the weights into memory in file order, which is far quicker than faulting them in as experts are chosen.
  void page_in(std::size_t threads, const std::function<void(double)>& progress) const;
  // Differs for other weights, without reading them all: it covers headers, times of change and a piece of each tensor.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  void use_sidecar(const std::filesystem::path& path);

  Gguf file_;
  std::optional<Gguf> sidecar_;
  std::filesystem::file_time_type changed_;
  Hyperparameters shape_;
  Weights weights_;
  Tokenizer tokenizer_;
};
}  // namespace engine
