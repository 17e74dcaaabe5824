// Valid code that the grammars are known to misread.
#pragma once

#include <string_view>

#include "context_builder/syntax/languages.h"

namespace context_builder {
// Whether these lines hold such code, so that a syntax error in them proves nothing.
[[nodiscard]] bool may_be_misread(const Language& language, std::string_view lines);
}  // namespace context_builder
