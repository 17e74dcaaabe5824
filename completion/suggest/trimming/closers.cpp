#include "completion/suggest/trimming/closers.h"

#include <algorithm>
#include <vector>

#include "completion/suggest/trimming/lexing.h"
#include "completion/suggest/trimming/own_zones.h"
#include "completion/suggest/trimming/parsing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
struct Closer {
  enum class Kind {
    bracket,
    zone,  // Of the string or comment that the cursor is in.
    // These count only if the editor has paired one.
    inner,  // A bracket or quote inside that, or in the text between tags.
    angle,
  };

  std::size_t at;
  Kind kind;
};

bool opens_angle(std::string_view mask, std::size_t at) {
  return mask[at] == '<' && at + 1 < mask.size() && !is_one_of(mask[at + 1], " =");
}

bool closes_angle(std::string_view mask, std::size_t at) {
  return mask[at] == '>' && (at == 0 || !is_one_of(mask[at - 1], "-= ")) && !mask.substr(at + 1).starts_with("= ");
}

// Where the model's text closes what it did not open.
std::vector<Closer> unmatched_closers(const Joined& joined, std::size_t end, const Surroundings& around) {
  std::vector<Closer> found;
  const std::string& mask = joined.mask;
  OwnZones zones(mask, joined.cursor, around.zone == Zone::comment);
  Brackets brackets(mask, joined.cursor);
  for (std::size_t at = joined.cursor, angles = 0, inner = 0; at < end; ++at) {
    const char letter = joined.text[at];
    const auto close = [&](std::size_t& open, Closer::Kind kind) {
      open > 0 ? static_cast<void>(--open) : found.push_back({at, kind});
    };
    if (zones.holds(at)) continue;
    if (mask[at] == string_end || mask[at] == comment_end) {
      found.push_back({at, Closer::Kind::zone});
    } else if (is_code(mask[at])) {
      if (opens_angle(mask, at) && brackets.open_at(at).empty()) ++angles;
      if (closes_angle(mask, at) && brackets.open_at(at).empty()) close(angles, Closer::Kind::angle);
    } else if (is_opener(letter) || letter == '<') {
      ++inner;
    } else if (is_closer(letter) || letter == '>' || (is_one_of(letter, "\"'`") && inner == 0)) {
      close(inner, Closer::Kind::inner);
    }
  }
  brackets.open_at(end);
  for (const std::size_t at : brackets.unmatched()) found.push_back({at, Closer::Kind::bracket});
  std::ranges::sort(found, {}, &Closer::at);
  return found;
}

bool pairs_with(const Closer& closer, const Joined& joined, const Surroundings& around, std::size_t in_rest) {
  if (in_rest == none || around.rest[in_rest] != joined.text[closer.at]) return false;
  const char role = around.rest_mask[in_rest];
  return closer.kind != Closer::Kind::inner || role == string_body || role == comment_body;
}

// From just inside each angle or tag that the model opens to the end of its closer, if it has one.
std::vector<ByteRange> own_angles_and_tags(const Joined& joined, std::size_t end) {
  const std::string_view mask = std::string_view(joined.mask).substr(0, end);
  std::vector<ByteRange> spans;
  std::vector<std::size_t> angles;
  std::vector<std::size_t> tags;
  for (std::size_t at = joined.cursor; at < end; ++at) {
    if (mask.substr(at).starts_with("</")) {
      const auto is_its_opener = [&](std::size_t tag) {
        return first_word(mask.substr(tag + 1)) == first_word(mask.substr(at + 2));
      };
      const auto opener = std::find_if(tags.rbegin(), tags.rend(), is_its_opener);
      if (opener == tags.rend()) continue;
      spans.push_back({*opener + 1, std::min(mask.find('>', at), end) + 1});
      tags.erase(std::prev(opener.base()), tags.end());
    } else if (opens_angle(mask, at)) {
      angles.push_back(at);
    } else if (closes_angle(mask, at) && !angles.empty()) {
      spans.push_back({angles.back() + 1, at + 1});
      if (mask[at - 1] != '/') tags.push_back(angles.back());
      angles.pop_back();
    }
  }
  return spans;
}

// The cursor is before a word, or inside one, that the model's text begins with too. That is an echo unless the model
// stopped by itself at a place from which the line reads on: `draw(▮self.height)`.
bool echoes_first_word(std::string_view written, const Surroundings& around, bool has_stopped) {
  const std::string_view word = first_word(around.rest);
  if (word.empty() || first_word(written) != word) return false;
  if (!has_stopped || is_word_byte(written.back())) return true;
  return parses_with(around, written) == false && parses_with(around, "") == true;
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
    } else if (closer.kind != Closer::Kind::bracket) {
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

std::optional<std::size_t> find_echo(const Joined& joined, std::size_t end, const Surroundings& around,
                                     bool has_stopped) {
  constexpr std::size_t too_long_for_chance = 4;
  const std::string_view text = std::string_view(joined.text).substr(0, end);
  const std::string_view written = text.substr(joined.cursor);
  const std::string_view rest = trim(around.rest);
  if (echoes_first_word(written, around, has_stopped)) return joined.cursor;
  Brackets brackets(joined.mask, joined.cursor);
  OwnZones zones(joined.mask, joined.cursor, around.zone == Zone::comment);
  const std::vector<ByteRange> spans = own_angles_and_tags(joined, end);
  for (std::size_t at = joined.cursor; at < end; ++at) {
    const std::string_view ahead = trim_end(text.substr(at));
    const bool splits_word = at > joined.cursor && is_word_byte(text[at - 1]) && is_word_byte(text[at]);
    const bool is_all = ahead.starts_with(rest) && (rest.size() >= too_long_for_chance || ahead == rest);
    const bool is_start =
        !ahead.empty() && rest.starts_with(ahead) && !splits_word && first_word(rest).size() <= ahead.size();
    const bool is_escaped = is_code(joined.mask[at]) && joined.mask[at] != text[at];
    if ((!is_all && !is_start) || is_escaped) continue;
    const bool in_own_zone =
        at > joined.cursor && zones.holds(at - 1) && zones.holds(at) && joined.mask[at - 1] != string_end;
    const auto holds_it = [at](ByteRange span) { return span.begin <= at && at < span.end; };
    if (in_own_zone || !brackets.open_at(at).empty() || std::ranges::any_of(spans, holds_it)) continue;
    // The text may end as the rest begins by chance, and the tree then knows which of the two readings is code.
    const bool is_needed = has_stopped && parses_with(around, written) == true &&
                           parses_with(around, written.substr(0, at - joined.cursor)) == false;
    return is_needed ? std::nullopt : std::optional(at);
  }
  return std::nullopt;
}
}  // namespace completion::trimming
