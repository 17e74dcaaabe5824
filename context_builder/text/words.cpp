// Collects the words of a text and the parts of a name.
#include "context_builder/text/words.h"

#include <algorithm>
#include <array>

#include "context_builder/text/parts.h"

namespace context_builder {
std::vector<Word> distinct_words(std::string_view text) {
  // Most words are repeats, and this table keeps nearly all of those out of the sort.
  std::array<Word, 4096> lately_seen{};
  std::vector<Word> words;
  for_each_word(text, [&](std::string_view spelling) {
    const Word word = word_of(spelling);
    Word& slot = lately_seen[static_cast<std::uint32_t>(word) % lately_seen.size()];
    if (slot != word) words.push_back(slot = word);
  });
  std::ranges::sort(words);
  return {words.begin(), std::unique(words.begin(), words.end())};
}

std::string_view last_word(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && is_word_byte(text[start - 1])) --start;
  return text.substr(start);
}

void append_parts(std::string_view name, std::vector<Word>& parts) {
  for_each_part(name, [&](std::string_view part) {
    if (part.size() > 1) parts.push_back(word_of(part));
  });
}
}  // namespace context_builder
