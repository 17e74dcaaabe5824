// Reads the numbers on a benchmark's command line.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string_view>

#include "support/error.h"
#include "support/text/number.h"

namespace bench {
// `name` is the argument's word in the usage line. Throws support::Error.
template <class Number = std::size_t>
[[nodiscard]] Number number_argument(std::string_view name, std::string_view text) {
  if (const std::optional<Number> number = support::number_in<Number>(text)) return *number;
  throw support::Error(fmt::format("{} is \"{}\"", name, text),
                       std::integral<Number> ? "give a whole number, not below 0" : "give a number");
}
}  // namespace bench
