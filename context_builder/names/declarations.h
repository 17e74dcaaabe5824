// Recognises the few shapes in which languages declare a name, and says how far each declaration reaches.
#pragma once

#include <optional>
#include <string_view>

#include "context_builder/names/occurrences.h"

namespace context_builder::names {
// `name` is a word of code that follows no dot.
[[nodiscard]] std::optional<Binding> binding_at(const Blocks& blocks, ByteRange name);

// The name of the type that this line opens, if it opens one.
[[nodiscard]] std::optional<std::string_view> type_opened_by(const Blocks& blocks, std::size_t line);
// The word before a bracket, past any type arguments.
[[nodiscard]] std::string_view word_before_bracket(const Blocks& blocks, std::size_t opener);
// Whether a declaration names its type first, as in C and Java. Members are then in reach without `this`.
[[nodiscard]] bool puts_types_first(const languages::Language& language);
}  // namespace context_builder::names
