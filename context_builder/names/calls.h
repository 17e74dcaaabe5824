// The brackets after a function's name, and how many arguments they take or give.
#pragma once

#include <cstddef>
#include <optional>

#include "context_builder/names/blocks.h"

namespace context_builder::names {
// From the opener to the closer. Nothing if the name that ends here is not called.
[[nodiscard]] std::optional<ByteRange> arguments_after(const Blocks& blocks, std::size_t name_end);

struct Arity {
  std::size_t required = 0;
  std::size_t all = 0;   // Of a call, how many it gives.
  bool is_open = false;  // It takes, or gives, any number more.

  [[nodiscard]] bool takes(const Arity& call) const {
    return call.is_open || (required <= call.all && (is_open || call.all <= all));
  }
  bool operator==(const Arity&) const = default;
};

// `self` does not count.
[[nodiscard]] Arity arity_of(const Blocks& blocks, ByteRange list);
}  // namespace context_builder::names
