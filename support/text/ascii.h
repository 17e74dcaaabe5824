// Small questions about text. Letters, digits and blanks are those of ASCII, whatever the locale or the sign of `char`.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace support {
inline constexpr std::string_view blanks = " \t\n\r\f\v";

[[nodiscard]] constexpr bool is_ascii(char byte) { return (byte & 0x80) == 0; }
[[nodiscard]] constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
[[nodiscard]] constexpr bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
[[nodiscard]] constexpr bool is_small_letter(char byte) { return byte >= 'a' && byte <= 'z'; }
[[nodiscard]] constexpr char lower_case(char byte) {
  return is_capital(byte) ? static_cast<char>(byte - 'A' + 'a') : byte;
}
[[nodiscard]] std::string lower_case(std::string_view text);

// A table, since the index asks about every byte of a repository.
inline constexpr std::array<bool, 256> word_bytes = [] {
  std::array<bool, 256> table{};
  for (int code = 0; code < 256; ++code) {
    const auto byte = static_cast<char>(code);
    table[code] = !is_ascii(byte) || byte == '_' || is_digit(byte) || is_small_letter(lower_case(byte));
  }
  return table;
}();
// Every byte of a character beyond ASCII counts, so names in any script are words.
[[nodiscard]] constexpr bool is_word_byte(char byte) { return word_bytes[static_cast<unsigned char>(byte)]; }

[[nodiscard]] bool is_blank(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string_view trim_end(std::string_view text);
// The spaces and tabs that a line begins with.
[[nodiscard]] std::string_view indentation(std::string_view line);

// The parts between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
// Puts a backslash before each character that is special in a glob pattern.
[[nodiscard]] std::string glob_escaped(std::string_view text);
// The fewest insertions, deletions and replacements of bytes that turn one text into the other (Levenshtein).
[[nodiscard]] std::size_t edit_distance(std::string_view from, std::string_view to);

// Whether `word` is one of those that spaces part in `list`. The empty word never is.
[[nodiscard]] bool is_listed(std::string_view word, std::string_view list);
}  // namespace support
