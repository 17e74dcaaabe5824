#include "completion/suggest/trimming/trim.h"

#include <algorithm>
#include <optional>

#include "completion/suggest/trimming/cleanup.h"
#include "completion/suggest/trimming/closers.h"
#include "completion/suggest/trimming/early_end.h"
#include "completion/suggest/trimming/indentation.h"
#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
// Bytes of a line that repeat themselves. A ruler or a row of zeros is shorter than the first.
constexpr std::size_t surely_a_loop = 100;
constexpr std::size_t a_loop_if_cut_off = 32;

// A loop leaves half a line, as running out of tokens does.
void end_at_loop(std::string& text, Model& model) {
  const std::size_t start = line_start(text, text.size());
  const std::size_t least = model == Model::cut_off ? a_loop_if_cut_off : surely_a_loop;
  if (const std::optional<std::size_t> loop = find_loop(std::string_view(text).substr(start), least)) {
    text.resize(start + *loop);
    model = Model::cut_off;
  }
}

// A regular expression or a character literal is known for one only once it is closed: `/[(]/`, `')'`. A quote may yet
// be doubled.
bool may_be_in_literal(const Joined& joined, std::size_t position, const Language& language) {
  const std::string_view mask = joined.mask;
  if (line_end(mask, position) < mask.size()) return false;
  const std::string_view before = mask.substr(0, position).substr(line_start(mask, position));
  return (language.has(Language::doubled_quotes) && position + 1 == mask.size() && mask[position] == string_end) ||
         (language.has(Language::regexes) && is_one_of('/', before)) ||
         (language.has(Language::char_literals) && before.ends_with('\''));
}

// A comment at the suggestion's end would swallow the code that stays after it.
std::size_t before_open_comment(const Joined& joined, std::size_t end, const Surroundings& around) {
  if (around.zone != Zone::code || end == joined.cursor || joined.mask[end - 1] != comment_body) return end;
  return std::max(without_last_comment(std::string_view(joined.mask).substr(0, end)).size(), joined.cursor);
}
}  // namespace

Trimmed Trimmer::trim(std::string_view written, Model model) {
  const Cleaned cleaned = clean_up(written, around_, rules_.in_fence);
  std::string text = reindent(cleaned, around_);
  if (cleaned.ended) model = Model::finished;
  const bool is_unsure = model == Model::unsure;
  end_at_loop(text, model);
  Joined joined(around_, text);
  const std::optional<std::size_t> overreach = find_overreach(joined, around_);
  if (overreach && (model != Model::writing || !may_be_in_literal(joined, *overreach, *around_.language))) {
    text.resize(*overreach - joined.cursor);
    model = Model::finished;
  }
  const bool has_ended = model == Model::finished || model == Model::unsure;
  if (has_ended) joined = Joined(around_, text + '\n');

  const Extent extent = find_extent(joined, around_, rules_, verdicts_);
  Trimmed trimmed{.suggestion = offer(""),
                  .is_final = extent.is_final || model != Model::writing,
                  .has_line = extent.end > joined.cursor,
                  .so_far = text};
  std::size_t end = extent.is_final || has_ended ? extent.end : extent.sure;
  // Half a line is offered only where there is no whole one.
  if (model == Model::cut_off && !extent.is_final && end == joined.cursor) end = joined.text.size();
  if (is_unsure || (rules_.may_end_early && !trimmed.is_final)) end = before_unclosed(joined, end, around_);
  if (!around_.ends_line) {
    if (trimmed.is_final) trimmed.suggestion = before_code(joined, end, is_one_of('\n', text), is_unsure);
  } else if (Suggestion lines = before_closers(joined, end);
             trimmed.is_final || lines.end - lines.begin == trim_end(around_.rest).size()) {
    trimmed.suggestion = std::move(lines);
  }
  return trimmed;
}

Suggestion Trimmer::before_closers(const Joined& joined, std::size_t end) const {
  const std::string_view text = joined.text;
  // A last space stays before a brace: `{ a }`.
  const bool pads_brace = around_.rest.starts_with('}') && end > joined.cursor + 1 && text[end - 1] == ' ' &&
                          !is_one_of(text[end - 2], " \n");
  if (!pads_brace) end = joined.cursor + trim_end(text.substr(joined.cursor, end - joined.cursor)).size();
  Settled settled = share_closers(joined, end, around_);
  if (!is_blank(around_.rest.substr(settled.replaced))) settled.end = before_open_comment(joined, settled.end, around_);
  return offer(text.substr(joined.cursor, settled.end - joined.cursor), settled.replaced);
}

// A final space is part of the suggestion here: `const ▮int x`.
Suggestion Trimmer::before_code(const Joined& joined, std::size_t end, bool broke_line, bool is_unsure) const {
  const std::optional<std::size_t> echo = find_echo(joined, end, around_, !broke_line && !is_unsure);
  const bool stands_above = !echo && broke_line && is_blank(around_.typed);
  if (!stands_above) end = before_open_comment(joined, echo.value_or(end), around_);
  const std::string_view text = std::string_view(joined.text).substr(joined.cursor, end - joined.cursor);
  if (is_blank(text)) return offer("");
  if (echo || (!broke_line && !is_unsure)) return offer(indentation(around_.rest).empty() ? text : trim_end(text));
  // The text does not lead up to the rest of the line. It can stand above it, or before a comment or punctuation.
  if (stands_above) {
    return offer(rules_.multiline == Multiline::never ? ""
                                                      : std::string(trim_end(text)).append("\n").append(around_.typed));
  }
  const char next = around_.rest_mask[indentation(around_.rest_mask).size()];
  return offer(is_word_byte(next) || next == string_start ? "" : trim_end(text));
}

Suggestion Trimmer::offer(std::string_view text, std::size_t replaced) const {
  if (is_blank(text)) return {.begin = cursor_, .end = cursor_};
  return {.begin = cursor_, .end = cursor_ + replaced, .text = std::string(text)};
}
}  // namespace completion::trimming
