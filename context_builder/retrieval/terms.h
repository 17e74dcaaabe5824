// The terms by which questions find text: the stems of the words in names and prose.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace context_builder {
// A 24-bit hash of a stem.
enum class Term : std::uint32_t {};

// Of an English word in lower case: `parses`, `parser` and `parsing` all give `pars`.
[[nodiscard]] std::string stem(std::string_view word);
[[nodiscard]] Term term_of(std::string_view word);

// As `for_each_word`, but typographic signs part words, each Chinese or Japanese character is a word of its own, and
// so is a number of two or three digits, as in "error 404" and "UTF-16".
void for_each_spelling(std::string_view text, const std::function<void(std::string_view)>& visit);

// How often each term occurs in a text, in four bytes a term. A name counts once for each of its parts and once for the
// parts run together, so `parse_header`, `parseHeader` and "parses the header" find one another.
class TermCounts {
 public:
  TermCounts() = default;
  explicit TermCounts(std::string_view text);

  [[nodiscard]] std::uint32_t operator[](Term term) const;  // At most 255.
  [[nodiscard]] std::uint32_t total() const { return total_; }

 private:
  std::vector<std::uint32_t> entries_;  // Term and count, ascending.
  std::uint32_t total_ = 0;
};

// What a search knows of a file without reading it.
struct FileTerms {
  TermCounts text;
  TermCounts names;  // Of what it declares.
};

[[nodiscard]] FileTerms count_terms(std::string_view text, bool is_code);
}  // namespace context_builder
