// Splits a name into the words that it is made of.
#pragma once

#include <string>
#include <string_view>

#include "context_builder/text/words.h"

namespace context_builder {
// A code point with the accents that follow it, or one byte that is not UTF-8.
struct Character {
  std::string_view bytes;
  bool is_capital = false;
  bool is_small = false;
};

[[nodiscard]] Character first_character_beyond_ascii(std::string_view text);

// It has no bytes if `text` is empty.
[[nodiscard]] inline Character first_character(std::string_view text) {
  if (text.empty()) return {};
  if (!support::is_ascii(text[0]) || (text.size() > 1 && !support::is_ascii(text[1])))
    return first_character_beyond_ascii(text);
  return {text.substr(0, 1), is_capital(text[0]), support::is_small_letter(text[0])};
}

// Appends `text` in a form that is only for comparing: without case, and with accents apart from their letters.
void append_folded(std::string_view text, std::string& folded);

// Calls `visit` with each part, folded: `parseHTTPHeader` and `parse_http_header` give parse, http, header.
template <typename Visit>
void for_each_part(std::string_view name, const Visit& visit) {
  std::string part;
  const auto end_part = [&] {
    if (!part.empty()) visit(std::string_view(part));
    part.clear();
  };
  bool follows_capital = false;
  for (Character character = first_character(name); !name.empty();) {
    name.remove_prefix(character.bytes.size());
    const Character next = first_character(name);
    if (character.bytes == "_" || (character.is_capital && (!follows_capital || next.is_small))) end_part();
    if (character.bytes.size() > 1) {
      append_folded(character.bytes, part);
    } else if (character.bytes != "_") {
      part += support::lower_case(character.bytes[0]);
    }
    follows_capital = character.is_capital;
    character = next;
  }
  end_part();
}
}  // namespace context_builder
