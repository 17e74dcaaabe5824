// Identifiers, found without a parser and compared by hash.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace context_builder {
// A collision only makes a file look a little more relevant than it is.
enum class Word : std::uint32_t {};

// FNV-1a.
[[nodiscard]] constexpr Word word_of(std::string_view spelling) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : spelling) hash = (hash ^ byte) * 16777619U;
  return Word{hash};
}

// Every byte of a character beyond ASCII counts, so names in any script are words.
inline constexpr std::array<bool, 256> word_bytes = [] {
  std::array<bool, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    const int lower = byte | 0x20;
    table[byte] = byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z');
  }
  return table;
}();

[[nodiscard]] constexpr bool is_word_byte(char byte) { return word_bytes[static_cast<unsigned char>(byte)]; }
[[nodiscard]] constexpr bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }

// Calls `visit` with a view into `text` of each word that is not a number.
template <typename Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    while (at != end && !is_word_byte(*at)) ++at;
    const char* start = at;
    while (at != end && is_word_byte(*at)) ++at;
    if (at != start && (*start < '0' || *start > '9')) visit(std::string_view(start, at));
  }
}

// Sorted, each once.
[[nodiscard]] std::vector<Word> distinct_words(std::string_view text);

// The word with which `text` ends, or an empty view.
[[nodiscard]] std::string_view last_word(std::string_view text);

// Appends the parts of a name in lower case: `parseHTTPHeader` and `parse_http_header` give parse, http, header.
void append_parts(std::string_view name, std::vector<Word>& parts);
}  // namespace context_builder
