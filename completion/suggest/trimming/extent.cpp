// The parser says whether the first line is a whole statement, and when the block that it begins has become one.
// Nesting and indentation end a block that the model abandons, and one in a language without a grammar.
#include "completion/suggest/trimming/extent.h"

#include <algorithm>
#include <span>
#include <vector>

#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
constexpr std::size_t most_blank_lines = 2;

struct Line {
  std::size_t start;
  std::size_t end;
  std::size_t width;
  std::string_view text;  // Without blanks at its end.
  std::string_view code;  // Masked, without blanks at either end or a last comment.
  bool is_finished;
  bool in_zone;  // It begins inside a string or a comment.
};

struct Repeat {
  std::size_t first;  // The lines from here on repeat earlier ones.
  bool is_loop;
};

// A line or two may well come twice, and rows of data more often.
Repeat repeat_at_end(std::span<const Line> lines) {
  constexpr std::size_t too_long_for_chance = 3;
  constexpr std::size_t most_repeated_rows = 8;
  const std::size_t count = lines.size();
  std::size_t first = count;
  for (std::size_t period = 1; period < count; ++period) {
    std::size_t same = 0;
    while (same + period < count && lines[count - 1 - same].text == lines[count - 1 - same - period].text) ++same;
    const std::size_t least = period >= too_long_for_chance ? period : period + 1;
    if (same >= std::max(least, lines.back().code.ends_with(',') ? most_repeated_rows : 0)) return {count - same, true};
    first = std::min(first, count - same);
  }
  return {first, false};
}

// Lines that differ only in their numbers may be a table, but a model can also count for ever.
bool has_counted_enough(std::span<const Line> lines) {
  constexpr std::size_t most_counted_lines = 8;
  const auto without_digits = [](const Line& line) {
    std::string text(line.text);
    std::erase_if(text, is_digit);
    return text;
  };
  if (lines.size() < most_counted_lines || lines.back().code.ends_with(',')) return false;
  const std::string last = without_digits(lines.back());
  return std::ranges::all_of(lines.last(most_counted_lines),
                             [&](const Line& line) { return without_digits(line) == last; });
}

class Reader {
 public:
  Reader(const Joined& joined, const Surroundings& around, const Rules& rules, Verdicts& verdicts)
      : joined_(joined), around_(around), language_(*around.language), rules_(rules), verdicts_(verdicts) {}

  Extent read() {
    const std::size_t cursor = joined_.cursor;
    const Extent nothing{cursor, cursor, true};
    const Extent unfinished{cursor, cursor, false};
    Line first = line_at(cursor);
    if (!first.is_finished) return unfinished;
    if (!around_.ends_line) return ended_at(first);
    if (rules_.multiline != Multiline::never && adds_nothing(first)) {
      const std::size_t next = std::min(joined_.text.find_first_not_of(" \t\n", cursor), joined_.text.size());
      if (is_long_gap(first.end, next)) return nothing;
      if (next == joined_.text.size()) return unfinished;
      first = line_at(next);
      if (first.width < below_width()) return nothing;
      if (!rules_.may_leave_function && follows_function(first)) return nothing;
      if (!first.is_finished) return unfinished;
    }
    if (const std::optional<bool> echoes = is_echo(first); echoes != false) return echoes ? nothing : unfinished;

    depth_ = around_.style.width(std::string_view(joined_.text).substr(statement_start(joined_.mask, first.end)));
    takes_siblings_ = rules_.multiline == Multiline::always || around_.starts_empty_body(first.width);
    if (language_.has(Language::fences) && rules_.multiline != Multiline::never && !is_whole(first, first))
      return read_fence(first);
    return begins_block(first) ? read_block(first) : ended_at(first);
  }

 private:
  enum class Place { inside, last, outside, undecided };

  [[nodiscard]] static Extent ended_at(const Line& line) { return {line.end, line.end, true}; }
  [[nodiscard]] std::size_t below_width() const { return around_.style.width(around_.line_below); }

  [[nodiscard]] Line line_at(std::size_t position) const {
    const std::size_t start = line_start(joined_.text, position);
    const std::size_t end = line_end(joined_.text, position);
    const std::string_view text = std::string_view(joined_.text).substr(start, end - start);
    return {.start = start,
            .end = end,
            .width = around_.style.width(text),
            .text = trim_end(text),
            .code = trim(without_last_comment(std::string_view(joined_.mask).substr(start, end - start))),
            .is_finished = end < joined_.text.size(),
            .in_zone = start > 0 && joined_.mask[start - 1] != '\n'};
  }

  [[nodiscard]] bool is_long_gap(std::size_t from, std::size_t to) const {
    const std::string_view gap = std::string_view(joined_.text).substr(from, to - from);
    return static_cast<std::size_t>(std::ranges::count(gap, '\n')) > most_blank_lines + 1;
  }

  [[nodiscard]] bool is_whole(const Line& first, const Line& last) const {
    return wholeness(first, last) == Wholeness::whole;
  }

  [[nodiscard]] Wholeness wholeness(const Line& first, const Line& last) const {
    const std::size_t begin = line_start(joined_.mask, first.start);
    const auto [verdict, is_new] = verdicts_.try_emplace(joined_.text.substr(begin, last.end - begin));
    if (is_new) verdict->second = wholeness_of(language_, joined_.text, joined_.mask, begin, last.end);
    return verdict->second;
  }

  // The model takes the cursor's line for finished, so the next line is the suggestion.
  [[nodiscard]] bool adds_nothing(const Line& line) const {
    if (!is_blank(std::string_view(joined_.text).substr(joined_.cursor, line.end - joined_.cursor))) return false;
    if (!is_blank(around_.rest) || joined_.mask[line.end] != '\n') return false;
    if (line.text.empty() || below_width() > line.width || is_whole(line, line)) return true;
    // Where the grammar cannot tell, the model does: it gives the line no body.
    const std::size_t next = joined_.text.find_first_not_of(" \t\n", line.end);
    return wholeness(line, line) == Wholeness::unknown && next != none && line_at(next).width <= line.width;
  }

  // Whether the line comes after the end of the function that the cursor is in, or has just left.
  [[nodiscard]] bool follows_function(const Line& line) const {
    if (!around_.function_width || line.width > *around_.function_width) return false;
    const std::string_view start = trim(line.text);
    const bool has_word = line.is_finished || first_word(start).size() < start.size();
    return has_word && !closes_block(language_, line.code) && !continues_block(language_, line.code);
  }

  // Nothing until later lines tell.
  [[nodiscard]] std::optional<bool> is_echo(const Line& line) const {
    if (line.text.empty()) return false;
    if (closes_block(language_, line.code))
      return line.start >= joined_.cursor - around_.typed.size() && file_closes(line);
    if (trim(line.text) == trim(around_.line_below) && !around_.starts_empty_body(line.width))
      return repeats_block_below(line);
    // Accepting one line after another must not loop either.
    const std::string once = std::string(line.text) + '\n';
    const std::string so_far =
        std::string(around_.before).append(joined_.text, joined_.cursor, line.end + 1 - joined_.cursor);
    return so_far.ends_with(once + once + once) && !line.code.ends_with(',');
  }

  // Siblings often begin alike, with `{`, `<tr>` or `@Test`. The first line that says more tells one from an echo.
  [[nodiscard]] std::optional<bool> repeats_block_below(Line line) const {
    const auto says_little = [&](const Line& each) {
      const std::string_view text = trim(each.text);
      const auto word = std::ranges::find_if(text, is_word_byte);
      const bool has_one_word =
          std::none_of(std::find_if_not(word, text.end(), is_word_byte), text.end(), is_word_byte);
      return leads_in(each) || (has_one_word && !is_whole(each, each));
    };
    std::string_view below = around_.after.substr(around_.line_below.data() - around_.after.data());
    while (trim(line.text) == trim(below.substr(0, line_end(below, 0)))) {
      if (rules_.multiline == Multiline::never || !says_little(line)) return true;
      line = line_at(line.end + 1);
      if (!line.is_finished) return std::nullopt;
      below.remove_prefix(lines_down(below, 0, 1));
    }
    return line.text.empty();
  }

  // Whether the line below already does what this closer would.
  [[nodiscard]] bool file_closes(const Line& line) const {
    const std::string_view below = trim(around_.line_below);
    return below_width() == line.width && below.find("namespace") == none &&
           (closes_block(language_, below) || (continues_block(language_, below) && !below.starts_with('{')));
  }

  [[nodiscard]] bool begins_block(const Line& first) const {
    if (rules_.multiline == Multiline::never) return false;
    if (rules_.multiline == Multiline::always) return true;
    // Prose goes a line at a time, unless it fills a pair of long quotes. A string that the line leaves open is broken.
    const bool stays_in_zone = joined_.mask[first.end] != '\n';
    if ((around_.zone != Zone::code || around_.in_string) && stays_in_zone && is_blank(around_.rest)) return false;
    if (!stays_in_zone && first.code.ends_with(string_body) && !around_.in_text) return false;
    if (takes_siblings_) return true;
    const bool has_body = below_width() > depth_ ||
                          (below_width() == depth_ && trim(around_.line_below) == "{" && !first.code.ends_with('{'));
    return !has_body && !is_whole(first, first);
  }

  // `open`: the innermost bracket that the block has opened and not closed.
  [[nodiscard]] Place place_of(const Line& line, const Line& previous, std::optional<std::size_t> open) const {
    if (line.in_zone || line.width > depth_) return Place::inside;
    const std::string_view start = trim(line.text);
    const bool has_word =
        line.is_finished || first_word(start).size() < line.end - line.start - indentation(line.text).size();
    // A template's line may be `{% end` or any other.
    if (!line.is_finished && language_.has(Language::markup) && (start.starts_with('{') || start.starts_with("<%")))
      return Place::undecided;
    // A comment at the margin belongs to whatever follows it.
    if (line.code.empty() || !has_word || (!line.is_finished && (start == "<" || start == "/" || start == "#")))
      return Place::undecided;
    if (start.starts_with('#') && !start.starts_with("#[") && (open || takes_siblings_)) return Place::inside;

    const bool closes = closes_block(language_, line.code);
    const bool closes_own = open && *open >= joined_.cursor && line.width == 0;
    if (closes || continues_block(language_, line.code)) {
      if ((closes || !line.code.starts_with('{')) && !closes_own && file_closes(line)) return Place::outside;
      if (line.width == depth_ || (open && closes)) return Place::inside;
      if (!closes || !takes_siblings_ || below_width() > line.width) return Place::outside;
      // The body's own closer, which the file lacks.
      return !line.is_finished ? Place::undecided : is_opener(line.code.back()) ? Place::outside : Place::last;
    }
    const bool in_braces = open && joined_.mask[*open] == '{' && !language_.has(Language::indented_blocks);
    const bool awaits_end =
        language_.has(Language::terminated) && !previous.code.ends_with(';') && line.start == previous.end + 1;
    if (line.width == depth_)
      return takes_siblings_ || in_braces || awaits_end || leads_in(previous) ? Place::inside : Place::outside;
    if (!in_braces && !(takes_siblings_ && around_.owed.starts_with('}'))) return Place::outside;
    // A label, unless it is the next case of a switch that the cursor is in.
    if (!line.is_finished) return Place::undecided;
    return in_braces && line.code.ends_with(':') ? Place::inside : Place::outside;
  }

  // A decorator or the like, whose statement follows at the same depth.
  [[nodiscard]] static bool leads_in(const Line& line) {
    return line.code.starts_with('@') || line.code.starts_with("#[") || first_word(line.code) == "template" ||
           line.code.ends_with('\\');
  }

  // Half a fenced block would turn the rest of the document into code, so it is given whole or not at all.
  [[nodiscard]] Extent read_fence(const Line& first) const {
    for (Line line = line_at(first.end + 1); line.is_finished; line = line_at(line.end + 1)) {
      if (is_fence(line.text) && is_whole(first, line)) return ended_at(line);
    }
    return {first.end, first.end, false};
  }

  Extent read_block(const Line& first) {
    std::vector<Line> lines{first};
    Brackets brackets(joined_.mask, line_start(joined_.mask, first.start));
    const auto is_open_at = [&](std::size_t end) {
      return !brackets.open_at(end).empty() || joined_.mask[end] != '\n';
    };
    bool in_header = is_open_at(first.end);  // Brackets or quotes have been open since the first line.
    bool is_final = false;
    for (std::size_t start = first.end + 1, after_text = first.end; start < joined_.text.size() && !is_final;) {
      const Line line = line_at(start);
      start = line.end + 1;
      if (line.text.empty()) {
        is_final = !line.in_zone && is_long_gap(after_text, std::min(start, joined_.text.size()));
        continue;
      }
      after_text = line.end;
      const std::vector<std::size_t>& open = brackets.open_at(line.start);
      const Place place = place_of(line, lines.back(), open.empty() ? std::nullopt : std::optional(open.back()));
      is_final = place == Place::outside;
      if (is_final || place == Place::undecided || !line.is_finished) continue;
      is_final = line.text == around_.line_below && !line.in_zone && !closes_block(language_, line.code);
      if (is_final) break;

      lines.push_back(line);
      const bool may_end = !takes_siblings_ && (in_header || (line.width <= depth_ && !line.in_zone));
      in_header = in_header && is_open_at(line.end);
      is_final = place == Place::last ||
                 (may_end && !is_open_at(line.end) && !may_be_continued(first.code) && is_whole(first, line));
    }
    const Repeat repeat = repeat_at_end(lines);
    const std::size_t sure = lines[repeat.first - 1].end;
    if (repeat.is_loop) return {sure, sure, true};
    return {lines.back().end, sure, is_final || has_counted_enough(lines)};
  }

  const Joined& joined_;
  const Surroundings& around_;
  const Language& language_;
  const Rules& rules_;
  Verdicts& verdicts_;
  std::size_t depth_ = 0;        // The width of the first statement.
  bool takes_siblings_ = false;  // The statements after it belong too, as far as the enclosing block goes.
};
}  // namespace

Extent find_extent(const Joined& joined, const Surroundings& around, const Rules& rules, Verdicts& verdicts) {
  return Reader(joined, around, rules, verdicts).read();
}

std::optional<std::size_t> find_loop(std::string_view line, std::size_t least_bytes) {
  constexpr std::size_t least_repeats = 4;
  for (std::size_t period = 1; period * least_repeats <= line.size(); ++period) {
    std::size_t start = line.size() - period;
    while (start > 0 && line[start - 1] == line[start - 1 + period]) --start;
    if (line.size() - start >= std::max(least_bytes, period * least_repeats)) {
      return character_start(line, start + period);
    }
  }
  return std::nullopt;
}
}  // namespace completion::trimming
