#include "completion/suggest/trimming/indentation.h"

#include <algorithm>
#include <vector>

#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
// Whether the cursor stands short of where its line belongs, so that the model's blanks complete the indentation and do
// not repeat it.
bool completes_indentation(std::size_t typed, std::size_t more, const Surroundings& around) {
  const IndentStyle& style = around.style;
  const std::string_view above = trim_end(around.before);
  const std::size_t last = style.width(above.substr(line_start(above, above.size())));
  const std::size_t below = style.width(around.line_below);
  if (typed % style.level != 0 || typed + more <= below) return true;
  // The user has left the block on purpose.
  const bool may_dedent =
      around.language->has(Language::indented_blocks) && around.zone == Zone::code && around.owed.empty();
  if (may_dedent && more == typed && around.above == Wholeness::whole) return false;
  const bool is_header = above.ends_with(':') || above.ends_with('{');
  if (typed < last) return !is_header || typed + more <= last + style.level || more != last + style.level;
  return typed == last && around.above != Wholeness::whole && !above.empty() &&
         (is_one_of(above.back(), "([=\\") || above.ends_with("=>"));
}

// The width of the first line, where the cursor follows nothing but indentation and the model writes `line`.
std::size_t first_width(std::string_view line, const Surroundings& around) {
  const IndentStyle& style = around.style;
  const std::size_t typed = style.width(around.typed);
  std::size_t more = style.width(line);
  if (style.is_foreign(line)) more = (more + style.level - 1) / style.level * style.level;
  if (typed == 0 || more == 0 || completes_indentation(typed, more, around)) return typed + more;

  const bool lacks_a_level = around.above == Wholeness::open && typed <= around.above_width;
  const bool is_continuation = is_one_of(trim(line).front(), ".?:&|+") && !lacks_a_level && typed <= around.above_width;
  if (more == typed && !lacks_a_level && !is_continuation) return typed;
  const std::size_t deepest = std::max(typed, around.above_width + (around.above == Wholeness::open ? style.level : 0));
  if (typed + more <= deepest) return typed + more;
  if (more > typed && more <= deepest && more % style.level == 0) return more;
  const bool may_be_aligned = is_continuation || (around.above == Wholeness::unknown && typed <= around.above_width) ||
                              around.zone != Zone::code || (!around.owed.empty() && around.owed.front() != '}');
  return may_be_aligned && !style.is_foreign(line) ? typed + more : deepest;
}

// The cursor's line is where the body begins, so the model's blank lines before it are dropped.
void drop_blank_lines(std::string& text, const Surroundings& around) {
  const std::size_t start = line_start(text, std::min(text.find_first_not_of(" \t\n"), text.size()));
  if (start > 0 && around.starts_empty_body(around.style.width(around.typed)) &&
      std::string_view(text).substr(start).starts_with(around.typed)) {
    text.erase(0, start + around.typed.size());
  }
}

// Maps the model's widths to the file's, one for each block that is open.
class Levels {
 public:
  Levels(const Surroundings& around, std::size_t written, std::size_t placed)
      : around_(around), levels_{{written, placed}} {}

  // A model that repeated the indentation may go on at the width that this would have had.
  void allow_for(std::size_t doubled) { doubled_ = doubled; }

  // `previous` is the mask of the code above.
  std::size_t place(std::string_view line, std::string_view previous, bool in_brackets) {
    const IndentStyle& style = around_.style;
    const std::size_t written = style.width(line);
    bool left_rescaled_body = false;
    for (; levels_.size() > 1 && levels_.back().written > written; levels_.pop_back())
      left_rescaled_body = levels_.back().is_rescaled;
    // The first line showed no indentation, so its closer is the first to tell where the model takes it to be.
    const bool closes_first =
        left_rescaled_body && closes_block(*around_.language, trim(line)) && written > levels_.front().written;
    if (levels_.size() == 1 &&
        (closes_first || (written == doubled_ && !in_brackets && ends_statement(previous, line)))) {
      levels_.front().written = written;
    }
    const Level top = levels_.back();
    if (written == top.written) return top.placed;
    if (written < top.written) return top.placed * written / top.written;

    std::size_t step = written - top.written;
    const bool is_level = (step == 2 || step == 4 || step == 8) && !style.steps.empty() && !style.steps.contains(step);
    if (is_level && opens_body(previous)) step = style.level;
    return levels_.emplace_back(Level{written, top.placed + step, step != written - top.written}).placed;
  }

 private:
  struct Level {
    std::size_t written;
    std::size_t placed;
    bool is_rescaled = false;
  };

  [[nodiscard]] bool ends_statement(std::string_view code, std::string_view next_line) const {
    const Language& language = *around_.language;
    if (code.empty() || code.ends_with(';')) return !code.empty();
    if (language.has(Language::indented_blocks)) return !is_one_of(code.back(), ":\\");
    const bool ends_operand = is_word_byte(code.back()) || is_one_of(code.back(), "]}") || code.back() == string_end;
    return language.has(Language::optional_semicolons) && ends_operand && is_word_byte(trim(next_line).front());
  }

  [[nodiscard]] bool opens_body(std::string_view code) const {
    if (code.ends_with(':') || code.ends_with('{')) return true;
    return around_.language->has(Language::keyword_blocks) && !code.empty() && !is_one_of(code.back(), "([,=\\+-*/&.");
  }

  const Surroundings& around_;
  std::vector<Level> levels_;
  std::optional<std::size_t> doubled_;
};

// In a Makefile tabs and spaces mean different things, so only a command that lacks its tab is changed.
std::string with_tabs_in_recipes(std::string_view written, const Surroundings& around) {
  std::string text = std::string(around.before).append(written);
  for (std::size_t start = lines_down(text, around.before.size(), around.typed.empty() ? 0 : 1); start < text.size();
       start = lines_down(text, start, 1)) {
    const std::size_t above_start = lines_up(text, start, 1);
    const std::string_view above = trim_end(std::string_view(text).substr(above_start, start - above_start));
    const bool is_rule =
        above.find(':') < above.find_first_of("=#") && above.find('=') == none && !above.starts_with(' ');
    if (text[start] != ' ' || above.ends_with('\\') || !(is_rule || above.starts_with('\t'))) continue;
    text.replace(start, indentation(std::string_view(text).substr(start)).size(), "\t");
  }
  return text.substr(around.before.size());
}
}  // namespace

std::string reindent(const Cleaned& cleaned, const Surroundings& around) {
  if (around.language->has(Language::tab_recipes)) return with_tabs_in_recipes(cleaned.text, around);
  const IndentStyle& style = around.style;
  std::string text = cleaned.text;
  drop_blank_lines(text, around);
  const std::size_t typed = style.width(around.typed);
  const std::string_view first = std::string_view(text).substr(0, line_end(text, 0));
  const bool indents_first = is_blank(around.typed) && !is_blank(first);
  const std::size_t more = indents_first ? style.width(first) : 0;
  const std::size_t placed = indents_first ? first_width(first, around) : typed;
  const bool repeated = placed < typed + more;
  Levels levels(around, cleaned.margin.value_or(!indents_first ? typed : repeated ? more : typed + more), placed);
  if (repeated && !cleaned.margin) levels.allow_for(typed + more);
  if (indents_first && (repeated || style.is_foreign(first))) {
    text.replace(0, indentation(first).size(), style.spell(placed - typed));
  }

  const Joined joined(around, text);
  const std::string_view mask = joined.mask;
  Brackets brackets(mask, line_start(mask, joined.cursor));
  std::string result;
  std::size_t copied = joined.cursor;
  for (std::size_t start = lines_down(mask, copied, 1); start < mask.size(); start = lines_down(mask, start, 1)) {
    const std::string_view line = mask.substr(start, line_end(mask, start) - start);
    if (is_blank(line)) continue;
    const bool in_brackets = !brackets.open_at(start).empty();
    const std::size_t width = levels.place(line, without_last_comment(mask.substr(0, start)), in_brackets);
    if (width == style.width(line) && !style.is_foreign(line)) continue;
    result.append(joined.text, copied, start - copied).append(style.spell(width));
    copied = start + indentation(line).size();
  }
  return result.append(joined.text, copied);
}
}  // namespace completion::trimming
