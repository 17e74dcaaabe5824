// Where a text breaks its language's grammar.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "context_builder/syntax/languages.h"
#include "context_builder/text/text.h"

namespace context_builder {
// In the text's order. Gives nothing if the parser takes too long.
[[nodiscard]] std::optional<std::vector<LineRange>> syntax_errors(const Language& language, std::string_view text);
}  // namespace context_builder
