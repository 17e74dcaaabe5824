// Identifiers, found without a parser and compared by hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "support/text/ascii.h"

namespace context_builder {
using support::is_capital;
using support::is_digit;
using support::is_word_byte;

// A collision only makes a file look a little more relevant than it is.
enum class Word : std::uint32_t {};

// FNV-1a.
[[nodiscard]] constexpr Word word_of(std::string_view spelling) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : spelling) hash = (hash ^ byte) * 16777619U;
  return Word{hash};
}

// Calls `visit` with a view into `text` of each word that is not a number.
template <typename Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    while (at != end && !is_word_byte(*at)) ++at;
    const char* start = at;
    while (at != end && is_word_byte(*at)) ++at;
    if (at != start && !is_digit(*start)) visit(std::string_view(start, at));
  }
}

// Sorted, each once.
[[nodiscard]] std::vector<Word> distinct_words(std::string_view text);

// The word with which `text` ends, or an empty view.
[[nodiscard]] std::string_view last_word(std::string_view text);

// Appends the parts of a name, without case: `parseHTTPHeader` and `parse_http_header` give parse, http, header.
void append_parts(std::string_view name, std::vector<Word>& parts);
}  // namespace context_builder
