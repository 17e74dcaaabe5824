// Collects the words of a text and the parts of a name.
#include "context_builder/text/words.h"

#include <algorithm>
#include <string>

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
  std::string part;
  const auto end_part = [&] {
    if (part.size() > 1) parts.push_back(word_of(part));
    part.clear();
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char byte = name[at];
    const bool lower_follows = at + 1 < name.size() && name[at + 1] >= 'a';
    if (byte == '_' || (at > 0 && is_capital(byte) && (!is_capital(name[at - 1]) || lower_follows))) end_part();
    if (byte != '_') part += is_capital(byte) ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  end_part();
}
}  // namespace context_builder
