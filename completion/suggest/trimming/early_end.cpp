#include "completion/suggest/trimming/early_end.h"

#include <algorithm>
#include <string>
#include <vector>

#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
bool is_operator_byte(char byte) { return is_one_of(byte, "=<>!&|+-*/%^:.?"); }

// The start of a string or a block comment that the text up to `end` leaves open, or else `end`.
std::size_t unclosed_zone(const Joined& joined, std::size_t end, const Language& language) {
  const std::string_view mask = std::string_view(joined.mask).substr(0, end);
  const std::string_view opener = language.has(Language::long_brackets) ? "--[[" : language.comments.open;
  std::size_t open = end;
  std::size_t depth = 0;  // A string may hold code, and that another string.
  for (std::size_t at = joined.cursor; at < end; ++at) {
    const char before = at > 0 ? mask[at - 1] : '\n';
    const bool opens_comment = mask[at] == comment_body && before != comment_body && !opener.empty() &&
                               std::string_view(joined.text).substr(at).starts_with(opener);
    if (((mask[at] == string_start && before != string_start) || opens_comment) && depth++ == 0) open = at;
    const bool closes = (mask[at] == string_end || mask[at] == comment_end) && before != mask[at];
    if (closes && depth > 0) --depth;
    if (depth == 0) open = end;
  }
  return open;
}

// The mask cannot show a character literal until it is closed, or tell `<` from less-than. Both stay on one line.
std::size_t unclosed_in_line(std::string_view code, std::size_t from, const Language& language) {
  std::vector<std::size_t> open;
  for (std::size_t at = std::max(from, line_start(code, code.size())); at < code.size(); ++at) {
    const char before = at > 0 ? code[at - 1] : ' ';
    const char after = at + 1 < code.size() ? code[at + 1] : '\n';
    const bool may_be_lifetime = is_word_byte(before) || is_one_of(before, "&<");
    if (code[at] == '\'' && language.has(Language::char_literals) && !may_be_lifetime)
      return open.empty() ? at : open[0];
    const bool compares = is_one_of(after, " =<-") || before == '<' || (before == ' ' && after == '\n');
    if (code[at] == '<' && !compares) open.push_back(at);
    if (code[at] == '>' && !open.empty() && !is_one_of(before, "-=")) open.pop_back();
  }
  return open.empty() ? code.size() : open.front();
}
}  // namespace

std::string_view whole_words(std::string_view written, std::string_view next) {
  for (const auto is_of_kind : {+[](char byte) { return is_word_byte(byte); }, &is_operator_byte}) {
    if (next.empty() || !is_of_kind(next.front())) continue;
    while (!written.empty() && is_of_kind(written.back())) written.remove_suffix(1);
  }
  return written;
}

std::size_t before_unclosed(const Joined& joined, std::size_t end, const Surroundings& around) {
  // Inside the string or comment that the cursor is in, its own brackets count too: f"{name}".
  std::string code = joined.mask.substr(0, end);
  for (std::size_t at = joined.cursor; around.zone != Zone::code && at < end; ++at) {
    if (code[at] != string_body && code[at] != comment_body) break;
    if (joined.text[at] != '\'') code[at] = joined.text[at];
  }
  std::size_t cut =
      std::min(unclosed_zone(joined, end, *around.language), unclosed_in_line(code, joined.cursor, *around.language));
  Brackets brackets(code, joined.cursor);
  if (const std::vector<std::size_t>& open = brackets.open_at(end); !open.empty()) cut = std::min(cut, open.front());
  if (cut == end) return end;

  // The letters before a quote belong to it: f"…", r#"…"#.
  if (joined.mask[cut] == string_start) {
    while (cut > joined.cursor && (is_word_byte(code[cut - 1]) || is_one_of(code[cut - 1], "#@$"))) --cut;
  }
  // The cut may itself lie inside a bracket that closed later.
  const std::string_view kept = trim_end(std::string_view(joined.text).substr(joined.cursor, cut - joined.cursor));
  return before_unclosed(joined, joined.cursor + kept.size(), around);
}
}  // namespace completion::trimming
