// Reads a mask: text with its strings and comments blanked out, so that brackets can be counted in any language.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace languages {
inline constexpr std::size_t none = std::string_view::npos;

// What stands in a mask for each byte that is not code, line ends included. So a line of the mask begins in code.
// Code that is interpolated into a string is code, and so are the brackets around it.
inline constexpr char string_start = '\1';
inline constexpr char string_body = '\2';
inline constexpr char string_end = '\3';
inline constexpr char comment_body = '\4';
inline constexpr char comment_end = '\5';

[[nodiscard]] inline bool is_one_of(char letter, std::string_view set) { return set.find(letter) != none; }
[[nodiscard]] inline bool is_code(char masked) { return masked < string_start || masked > comment_end; }
[[nodiscard]] inline bool is_opener(char letter) { return letter == '(' || letter == '[' || letter == '{'; }
[[nodiscard]] inline bool is_closer(char letter) { return letter == ')' || letter == ']' || letter == '}'; }
[[nodiscard]] inline char closer_of(char opener) { return opener == '(' ? ')' : opener == '[' ? ']' : '}'; }
// The word that `text` begins with.
[[nodiscard]] std::string_view first_word(std::string_view text);
// A stretch of a mask, less the comments and blanks at its end.
[[nodiscard]] std::string_view without_last_comment(std::string_view mask);

// The brackets of a mask that are still open. Half-typed code may leave some open for ever, so a closer also closes
// the few that stand in its way.
class Brackets {
 public:
  Brackets(std::string_view mask, std::size_t from) : mask_(mask), read_(from) {}

  // Reads on, and gives their positions, the innermost last.
  const std::vector<std::size_t>& open_at(std::size_t position);
  // The closers so far that had no opener.
  [[nodiscard]] const std::vector<std::size_t>& unmatched() const { return unmatched_; }

 private:
  std::string_view mask_;
  std::size_t read_;
  std::vector<std::size_t> open_;
  std::vector<std::size_t> unmatched_;
};

// The start of the line that holds `position`, or of the line above that opens what it closes before then.
[[nodiscard]] std::size_t statement_start(std::string_view mask, std::size_t position);
}  // namespace languages
