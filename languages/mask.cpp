#include "languages/mask.h"

#include <algorithm>
#include <array>

#include "support/text/ascii.h"
#include "support/text/lines.h"

namespace languages {
using support::is_word_byte;
using support::line_start;

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_byte) - text.begin());
}

std::string_view without_last_comment(std::string_view mask) {
  constexpr std::array ignored{' ', '\t', '\n', comment_body, comment_end};
  return mask.substr(0, mask.find_last_not_of({ignored.data(), ignored.size()}) + 1);
}

const std::vector<std::size_t>& Brackets::open_at(std::size_t position) {
  constexpr std::size_t most_in_the_way = 4;
  for (; read_ < position; ++read_) {
    const char letter = mask_[read_];
    if (is_opener(letter)) open_.push_back(read_);
    if (!is_closer(letter)) continue;
    // Only a brace gets past a brace.
    std::size_t depth = 0;
    const auto opener = [&] { return mask_[open_[open_.size() - 1 - depth]]; };
    while (depth < std::min(open_.size(), most_in_the_way) && closer_of(opener()) != letter && opener() != '{') ++depth;
    if (depth < open_.size() && closer_of(opener()) == letter) {
      open_.resize(open_.size() - depth - 1);
    } else {
      unmatched_.push_back(read_);
    }
  }
  return open_;
}

std::size_t statement_start(std::string_view mask, std::size_t position) {
  std::size_t unopened = 0;
  for (std::size_t at = position; at > 0; --at) {
    const char letter = mask[at - 1];
    if (letter == '\n' && unopened == 0) return at;
    if (is_closer(letter)) ++unopened;
    if (is_opener(letter) && unopened > 0) --unopened;
  }
  return unopened == 0 ? 0 : line_start(mask, position);
}
}  // namespace languages
