// The brackets after a function's name, and how many arguments they take or give.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "context_builder/names/blocks.h"

namespace context_builder::names {
// From the opener to the closer. Nothing if the name that ends here is not called.
[[nodiscard]] std::optional<ByteRange> arguments_after(const Blocks& blocks, std::size_t name_end);

// What stands between the commas, less `self` and the blanks at either end.
[[nodiscard]] std::vector<ByteRange> items_in(const Blocks& blocks, ByteRange list);

struct Arity {
  std::size_t required = 0;
  std::size_t all = 0;   // Of a call, how many it gives.
  bool is_open = false;  // It takes, or gives, any number more.

  [[nodiscard]] bool takes(const Arity& call) const {
    return call.is_open || (required <= call.all && (is_open || call.all <= all));
  }
  bool operator==(const Arity&) const = default;
};

[[nodiscard]] Arity arity_of(const Blocks& blocks, ByteRange list);
}  // namespace context_builder::names
