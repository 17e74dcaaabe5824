// What the syntax tree says about each byte of a text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "languages/language.h"

namespace context_builder {
struct ByteRole {
  // `constant` is `true`, `None` and the like. A docstring is a comment.
  enum class Kind : std::uint8_t { code, keyword, constant, string, comment };

  Kind kind = Kind::code;
  bool in_decorator = false;  // Or in an annotation or an attribute.
  bool is_typing = false;     // Where types are optional: part of one, or of a declaration that only types use.
  bool is_import = false;
  std::uint8_t blocks = 0;  // How many blocks hold it, where indentation alone marks them.
};

// One for each byte. Gives nothing if the parser takes too long.
[[nodiscard]] std::optional<std::vector<ByteRole>> byte_roles(const languages::Language& language,
                                                              std::string_view text);
}  // namespace context_builder
