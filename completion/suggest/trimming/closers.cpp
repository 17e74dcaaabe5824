#include "completion/suggest/trimming/closers.h"

#include <algorithm>
#include <vector>

#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
struct Closer {
  enum class Kind {
    bracket,
    zone,      // Of the string or comment that the cursor is in.
    doubtful,  // A bracket or quote inside that, or a `>`. It counts only if the editor has paired one.
  };

  std::size_t at;
  Kind kind;
};

// Gives where the zone ends.
std::size_t read_zone(const Joined& joined, std::size_t end, std::vector<Closer>& found) {
  std::size_t at = joined.cursor;
  for (std::size_t depth = 0; at < end && (joined.mask[at] == string_body || joined.mask[at] == comment_body); ++at) {
    const char letter = joined.text[at];
    if (is_opener(letter) || letter == '<') {
      ++depth;
    } else if (is_closer(letter) || letter == '>') {
      depth > 0 ? static_cast<void>(--depth) : found.push_back({at, Closer::Kind::doubtful});
    } else if (is_one_of(letter, "\"'`") && depth == 0) {
      found.push_back({at, Closer::Kind::doubtful});
    }
  }
  for (; at < end && (joined.mask[at] == string_end || joined.mask[at] == comment_end); ++at) {
    found.push_back({at, Closer::Kind::zone});
  }
  return at;
}

// Where the model's text closes what it did not open.
std::vector<Closer> unmatched_closers(const Joined& joined, std::size_t end, const Surroundings& around) {
  std::vector<Closer> found;
  const std::string& mask = joined.mask;
  const std::size_t from = around.zone == Zone::code ? joined.cursor : read_zone(joined, end, found);
  Brackets brackets(mask, from);
  for (std::size_t at = from, angles = 0; at < end; ++at) {
    if (mask[at] == '<' && mask[at + 1] != ' ') ++angles;
    const bool is_angle = mask[at] == '>' && mask[at + 1] != '=' && (at == 0 || !is_one_of(mask[at - 1], "-= "));
    if (is_angle && brackets.open_at(at).empty()) {
      angles > 0 ? static_cast<void>(--angles) : found.push_back({at, Closer::Kind::doubtful});
    }
  }
  brackets.open_at(end);
  for (const std::size_t at : brackets.unmatched()) found.push_back({at, Closer::Kind::bracket});
  std::ranges::sort(found, {}, &Closer::at);
  return found;
}

bool pairs_with(const Closer& closer, const Joined& joined, const Surroundings& around, std::size_t in_rest) {
  if (in_rest == none || around.rest[in_rest] != joined.text[closer.at]) return false;
  return closer.kind != Closer::Kind::doubtful || around.rest_mask[in_rest] != string_end;
}

// Whether a line from `from` on ends the statement with this punctuation.
bool ends_a_line_with(std::string_view punctuation, const Joined& joined, std::size_t from, std::size_t end) {
  const std::string_view mask = std::string_view(joined.mask).substr(0, end);
  Brackets brackets(mask, from);
  for (std::size_t start = from; start < end; start = lines_down(mask, start, 1)) {
    const std::size_t stop = line_end(mask, start);
    const std::string_view code = without_last_comment(mask.substr(start, stop - start));
    if (code.ends_with(punctuation) && brackets.open_at(stop).empty()) return true;
  }
  return false;
}
}  // namespace

std::optional<std::size_t> find_overreach(const Joined& joined, const Surroundings& around) {
  std::size_t closed = 0;
  for (const Closer& closer : unmatched_closers(joined, joined.text.size(), around)) {
    const char letter = joined.text[closer.at];
    if (closer.kind == Closer::Kind::zone) {
      if (around.zone_is_closed) return closer.at;
    } else if (closer.kind == Closer::Kind::doubtful) {
      if (!around.ends_line && pairs_with(closer, joined, around, around.rest.find_first_not_of(" \t")))
        return closer.at;
    } else if (closed < around.owed.size() && around.owed[closed] == letter) {
      if (closed++ >= around.may_close) return closer.at;
    } else if (!around.language->has(Language::loose_brackets) &&
               (closed < around.owed.size() || (closed > 0 && letter != '}'))) {
      // The wrong kind, or one too many. Any other may have been opened further up than was read.
      return closer.at;
    }
  }
  return std::nullopt;
}

Settled share_closers(const Joined& joined, std::size_t end, const Surroundings& around) {
  constexpr std::string_view punctuation = ",;: \t";
  const std::string_view rest = trim_end(around.rest);
  std::size_t replaced = 0;
  std::size_t after_match = joined.cursor;
  for (const Closer& closer : unmatched_closers(joined, end, around)) {
    const std::size_t next = rest.find_first_not_of(punctuation, replaced);
    if (!pairs_with(closer, joined, around, next)) continue;
    replaced = next + 1;
    after_match = closer.at + 1;
  }
  const std::string_view left = trim(rest.substr(replaced));
  if (left.empty() || left.find_first_not_of(punctuation) != none) return {end, replaced};

  // Punctuation such as `;` stays the end of the statement.
  if (ends_a_line_with(left, joined, after_match, end)) return {end, rest.size()};
  const std::string_view beyond = std::string_view(joined.mask).substr(after_match, end - after_match);
  const std::string_view code = without_last_comment(beyond);
  if (replaced > 0 && (is_one_of('\n', beyond) || code.ends_with('{'))) return {after_match, replaced};
  return {after_match + code.find_last_not_of(punctuation) + 1, replaced};
}

std::optional<std::size_t> find_echo(const Joined& joined, std::size_t end, const Surroundings& around) {
  constexpr std::size_t too_long_for_chance = 4;
  const std::string_view text = std::string_view(joined.text).substr(0, end);
  const std::string_view rest = trim(around.rest);
  // The cursor is before a word, or inside one, that the model merely goes on with.
  if (const std::string_view word = first_word(around.rest);
      !word.empty() && first_word(text.substr(joined.cursor)) == word) {
    return joined.cursor;
  }
  Brackets brackets(joined.mask, joined.cursor);
  bool in_own_string = false;
  for (std::size_t at = joined.cursor; at < end; ++at) {
    const std::string_view ahead = trim_end(text.substr(at));
    const bool splits_word = at > joined.cursor && is_word_byte(text[at - 1]) && is_word_byte(text[at]);
    const bool is_all = ahead.starts_with(rest) && (rest.size() >= too_long_for_chance || ahead == rest);
    const bool is_start =
        !ahead.empty() && rest.starts_with(ahead) && !splits_word && first_word(rest).size() <= ahead.size();
    if ((is_all || is_start) && !in_own_string && brackets.open_at(at).empty()) return at;
    if (joined.mask[at] == string_start) in_own_string = true;
    if (joined.mask[at] == string_end) in_own_string = false;
  }
  return std::nullopt;
}
}  // namespace completion::trimming
