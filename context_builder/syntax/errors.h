// Where a text breaks its language's grammar.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "context_builder/text/text.h"
#include "languages/language.h"

namespace context_builder {
// In the text's order. Gives nothing if the parser takes too long.
[[nodiscard]] std::optional<std::vector<LineRange>> syntax_errors(const languages::Language& language,
                                                                  std::string_view text);

// Whether these lines hold valid code that the grammar misreads, so that a syntax error in them proves nothing.
[[nodiscard]] bool may_be_misread(const languages::Language& language, std::string_view lines);
}  // namespace context_builder
