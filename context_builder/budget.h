// How much text a layer of the prompt may hold, in the tokens of a model that this folder knows nothing of.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace context_builder {
using TokenCounter = std::function<std::size_t(std::string_view text)>;

struct Budget {
  std::size_t tokens = 0;
  TokenCounter count;
  // What the prompt's format adds to each file besides its name and text: separators and line ends.
  std::size_t tokens_per_header = 3;

  [[nodiscard]] std::size_t header_cost(std::string_view name) const { return count(name) + tokens_per_header; }
};
}  // namespace context_builder
