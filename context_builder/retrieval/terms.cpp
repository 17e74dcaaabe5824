// Stems by stripping common endings, and splits each distinct name of a text only once.
#include "context_builder/retrieval/terms.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <utility>

#include "context_builder/syntax/skim.h"
#include "context_builder/text/parts.h"

namespace context_builder {
namespace {
constexpr unsigned count_bits = 8;
constexpr std::uint32_t most_counted = (1U << count_bits) - 1;

void strip_one(std::string_view& word, std::initializer_list<std::string_view> endings, std::size_t least_left) {
  for (const std::string_view ending : endings) {
    if (word.size() >= ending.size() + least_left && word.ends_with(ending)) return word.remove_suffix(ending.size());
  }
}

std::string_view stem_within(std::string_view word) {
  if (word.size() < 4) return word;
  if (!word.ends_with("ss") && !word.ends_with("us") && !word.ends_with("is")) strip_one(word, {"s"}, 3);
  strip_one(word, {"ing", "ed"}, 3);
  strip_one(word, {"ment", "able", "ence", "ency", "ent", "enci", "encie", "ly"}, 5);
  strip_one(word, {"ion", "er", "or"}, 4);
  strip_one(word, {"e"}, 3);
  strip_one(word, {"icat", "at"}, 5);
  strip_one(word, {"iz", "is"}, 5);
  strip_one(word, {"y", "i"}, 3);
  if (word.size() > 3 && word.back() == word[word.size() - 2]) word.remove_suffix(1);
  return word;
}

template <typename Visit>
void for_each_word_or_short_number(std::string_view text, const Visit& visit) {
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    const char* start = std::find_if(at, end, [](char byte) { return is_word_byte(byte); });
    at = std::find_if(start, end, [](char byte) { return !is_word_byte(byte); });
    const std::string_view word(start, at);
    if (word.empty()) return;
    if (!is_digit(word[0]) || (word.size() >= 2 && word.size() <= 3 && std::ranges::all_of(word, is_digit)))
      visit(word);
  }
}

template <typename Visit>
void split_at_wide_characters(std::string_view word, const Visit& visit) {
  constexpr unsigned char signs = 0xE2;  // The lead byte of U+2000 to U+2FFF.
  std::size_t start = 0;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const auto lead = static_cast<unsigned char>(word[at]);
    if (lead < signs) continue;
    if (at > start) visit(word.substr(start, at - start));
    const std::string_view character = word.substr(at, std::countl_one(lead));
    if (lead > signs) visit(character);
    start = at + character.size();
    at = start - 1;
  }
  if (start < word.size()) visit(word.substr(start));
}

std::uint32_t entry_of(Term term, std::uint32_t count) {
  return static_cast<std::uint32_t>(term) << count_bits | std::min(count, most_counted);
}
}  // namespace

std::string stem(std::string_view word) { return std::string(stem_within(word)); }

Term term_of(std::string_view word) {
  const auto hash = static_cast<std::uint32_t>(word_of(stem_within(word)));
  return Term{(hash ^ hash << 24U) >> count_bits};
}

void for_each_spelling(std::string_view text, const std::function<void(std::string_view)>& visit) {
  for_each_word_or_short_number(text, [&](std::string_view word) { split_at_wide_characters(word, visit); });
}

TermCounts::TermCounts(std::string_view text) {
  struct Seen {
    std::string_view word;
    std::uint32_t count = 0;
  };
  std::vector<std::uint32_t> entries;
  std::string joined;
  const auto add = [&](const Seen& seen) {
    split_at_wide_characters(seen.word, [&](std::string_view name) {
      joined.clear();
      int parts = 0;
      for_each_part(name, [&](std::string_view part) {
        joined += part;
        ++parts;
        if (part.size() < 2) return;
        entries.push_back(entry_of(term_of(part), seen.count));
        total_ += seen.count;
      });
      if (parts > 1) entries.push_back(entry_of(term_of(joined), seen.count));
    });
  };

  // Most words are repeats. One that loses its slot is counted up to there, and starts again.
  std::vector<Seen> lately_seen(std::bit_ceil(std::clamp<std::size_t>(text.size() / 16, 1, 4096)));
  for_each_word_or_short_number(text, [&](std::string_view word) {
    Seen& slot = lately_seen[static_cast<std::uint32_t>(word_of(word)) & (lately_seen.size() - 1)];
    if (slot.word != word) add(std::exchange(slot, {word}));
    ++slot.count;
  });
  for (const Seen& seen : lately_seen) add(seen);

  std::ranges::sort(entries);
  for (const std::uint32_t entry : entries) {
    if (entries_.empty() || entries_.back() >> count_bits != entry >> count_bits) {
      entries_.push_back(entry);
    } else {
      entries_.back() = entry_of(Term{entry >> count_bits}, (entries_.back() & most_counted) + (entry & most_counted));
    }
  }
  entries_.shrink_to_fit();
}

std::uint32_t TermCounts::operator[](Term term) const {
  const auto found = std::ranges::lower_bound(entries_, entry_of(term, 0));
  return found != entries_.end() && *found <= entry_of(term, most_counted) ? *found & most_counted : 0;
}

FileTerms count_terms(std::string_view text, bool is_code) {
  if (!is_code) return {.text = TermCounts(text)};
  const Lines lines(text);
  std::string names;
  for (std::uint32_t line = 0; line < lines.count(); ++line) {
    if (const auto declared = skim_line(lines[line])) names.append(declared->name).push_back(' ');
  }
  return {.text = TermCounts(text), .names = TermCounts(names)};
}
}  // namespace context_builder
