// Outlines a text with tree-sitter.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "context_builder/syntax/outline.h"
#include "languages/language.h"

namespace context_builder {
// Several times what ordinary code of that size takes.
[[nodiscard]] std::chrono::microseconds parse_time_limit(std::size_t bytes);

// `lines` views `text`. Broken source is normal input. Gives nothing once the thread has worked for `limit`.
[[nodiscard]] std::optional<Outline> parse_outline(const languages::Language& language, std::string_view text,
                                                   const Lines& lines, std::chrono::microseconds limit);

}  // namespace context_builder
