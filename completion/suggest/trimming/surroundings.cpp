#include "completion/suggest/trimming/surroundings.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "completion/prompt/frame.h"
#include "completion/suggest/trimming/functions.h"
#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
constexpr std::size_t masked_before = 32768;
constexpr std::size_t reach = 4096;
constexpr std::size_t lead_reach = 1024;
constexpr std::size_t most_owed = 16;

// A part of the document with one letter put in at the cursor, whose role in the mask tells where the cursor is.
struct Window {
  std::string text;
  std::string mask;
  std::size_t cursor;

  [[nodiscard]] std::string_view from(std::size_t position) const { return std::string_view(text).substr(position); }
  [[nodiscard]] std::string_view masked_line(std::size_t start) const {
    return std::string_view(mask).substr(start, line_end(mask, start) - start);
  }
};

// Far into a file, masking begins at a line that is unlikely to lie in a string or a comment.
std::size_t window_start(std::string_view text, std::size_t cursor) {
  if (cursor <= masked_before) return 0;
  const std::size_t earliest = cursor - masked_before;
  const std::string_view far = text.substr(earliest, masked_before - reach);
  const std::size_t found = std::min(far.find("):\n"), far.find("{\n"));
  return earliest + (found != none ? line_start(far, found) : lines_down(far, 0, 1));
}

IndentStyle read_style(const Window& window, std::string_view typed) {
  IndentStyle style;
  std::ptrdiff_t lead_of_tabs = 0;
  std::map<std::size_t, std::size_t> votes;
  std::string_view previous;
  const std::size_t top = line_start(window.mask, window.cursor - std::min(window.cursor, reach));
  for (std::size_t start = top; start < window.mask.size(); start = lines_down(window.mask, start, 1)) {
    const std::string_view line = without_last_comment(window.masked_line(start));
    if (line.empty()) continue;
    if (!indentation(line).empty()) {
      lead_of_tabs += line.front() == '\t' ? 1 : -1;
      style.uses_tabs = lead_of_tabs > 0;
    }
    // After other punctuation, a deeper line is a continuation.
    const bool follows_header = !previous.empty() && !is_one_of(previous.back(), "([,=\\+-*/&|.?;");
    if (follows_header && style.width(line) > style.width(previous)) ++votes[style.width(line) - style.width(previous)];
    previous = line;
  }
  if (!indentation(typed).empty()) style.uses_tabs = typed.front() == '\t';
  if (style.uses_tabs.value_or(false)) votes = {{style.level, 1}};
  for (const auto& [step, count] : votes) style.steps.insert(step);
  std::erase_if(votes, [](const auto& vote) { return vote.first == 1 || vote.first > 8; });
  if (!votes.empty()) style.level = std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
  return style;
}

// The start of the last line before the cursor's that holds more than comments and strings.
std::optional<std::size_t> line_of_code_above(const Window& window) {
  const std::string_view before = std::string_view(window.mask).substr(0, line_start(window.mask, window.cursor));
  const auto last = std::ranges::find_if(before | std::views::reverse,
                                         [](char masked) { return is_code(masked) && !is_one_of(masked, " \t\n"); });
  if (last.base() == before.begin()) return std::nullopt;
  return line_start(before, last.base() - before.begin() - 1);
}

// The parser does best from the start of the outermost statement within reach.
std::size_t lead_start(const Window& window, const Surroundings& around) {
  const std::size_t own = line_start(window.mask, window.cursor);
  std::size_t best = own;
  std::optional<std::size_t> best_width;
  for (std::size_t start = own; start > 0 && best_width != 0;) {
    start = line_start(window.mask, start - 1);
    if (own - start > lead_reach) break;
    const std::string_view line = without_last_comment(window.masked_line(start));
    const std::string_view code = trim(line);
    if (code.empty() || closes_block(*around.language, code) || continues_block(*around.language, code)) continue;
    if (best_width && around.style.width(line) >= *best_width) continue;
    best = start;
    best_width = around.style.width(line);
  }
  return best;
}

void read_above(Surroundings& around, const Window& window, std::size_t lead) {
  const std::optional<std::size_t> start = line_of_code_above(window);
  if (!start) return;
  const std::size_t end = line_end(window.mask, *start);
  const std::size_t statement = statement_start(window.mask, end);
  around.above_width = around.style.width(window.from(statement));
  if (around.zone != Zone::code) return;
  lead = std::min(lead, statement);
  around.above = wholeness_of(*around.language, window.from(lead), std::string_view(window.mask).substr(lead),
                              statement - lead, end - lead);
}

// Pairs the brackets that are open at the cursor with the closers after it.
void read_brackets(Surroundings& around, const Window& window) {
  struct Open {
    std::size_t width;  // Of its statement.
    std::optional<std::size_t> closed_at;
  };
  Brackets before(window.mask, 0);
  Brackets after(window.mask, window.cursor);
  after.open_at(window.mask.size());
  auto closer = after.unmatched().begin();
  std::vector<Open> opens;
  for (const std::size_t at : before.open_at(window.cursor) | std::views::reverse | std::views::take(most_owed)) {
    around.owed += closer_of(window.mask[at]);
    Open& open = opens.emplace_back(Open{around.style.width(window.from(statement_start(window.mask, at)))});
    if (closer == after.unmatched().end() || window.mask[*closer] != around.owed.back()) continue;
    // A closer that stands further left belongs to an outer bracket.
    if (around.style.width(window.from(line_start(window.mask, *closer))) >= open.width) open.closed_at = *closer++;
  }

  const std::size_t seen_from = window.cursor + (around.ends_line ? around.rest.size() : 0);
  const auto first = std::ranges::find_if(opens, [&](const Open& open) { return open.closed_at > seen_from; });
  around.may_close = first == opens.end() ? none : first - opens.begin();
  // In `f(g(▮) + 1` either could be the one that lacks its closer.
  for (auto open = first; open != opens.end(); ++open) {
    const char kind = around.owed[open - opens.begin()];
    if (kind != around.owed[first - opens.begin()] || (kind == '}' && open->width != first->width)) break;
    if (!open->closed_at) ++around.may_close;
  }
}

void read_zone(Surroundings& around, const Window& window) {
  const char role = window.mask[window.cursor];
  if (is_code(role)) return;
  around.zone = role == comment_body ? Zone::comment : Zone::string;
  const std::size_t end = window.mask.find_first_not_of(role, window.cursor);
  around.zone_is_closed = end != none && (window.mask[end] == string_end || window.mask[end] == comment_end) &&
                          (!around.ends_line || end > window.cursor + around.rest.size());
}
}  // namespace

std::size_t IndentStyle::width(std::string_view line) const {
  const std::string_view blanks = indentation(line);
  return blanks.size() + std::ranges::count(blanks, '\t') * (level - 1);
}

bool IndentStyle::is_foreign(std::string_view line) const {
  return uses_tabs && (*uses_tabs ? line.starts_with(' ') : is_one_of('\t', indentation(line)));
}

std::string IndentStyle::spell(std::size_t columns) const {
  const std::size_t tabs = uses_tabs.value_or(false) ? columns / level : 0;
  return std::string(tabs, '\t').append(columns - tabs * level, ' ');
}

Surroundings::Surroundings(const Document& document, std::size_t cursor)
    : language(&languages::identify(document.language, document.path)) {
  const std::string_view text = *document.text;
  const std::size_t start = window_start(text, cursor);
  const std::string_view masked = text.substr(start, cursor - start);
  const std::string_view after = text.substr(cursor, reach);
  Window window{.text = std::string(masked).append("x").append(after), .cursor = masked.size()};
  window.mask = code_mask(*language, window.text);

  nearby = text.substr(cursor - std::min(cursor, reach), std::min(cursor, reach) + reach);
  before = nearby.substr(0, std::min(cursor, reach));
  typed = masked.substr(line_start(masked, masked.size()));
  rest = after.substr(0, line_end(after, 0));
  rest_mask = window.mask.substr(window.cursor + 1, rest.size());
  ends_line = rest.find_first_not_of(closers_and_blanks) == none && !is_one_of(string_start, rest_mask);
  if (const std::size_t next = after.find_first_not_of(" \t\n", rest.size()); next != none) {
    line_below = trim_end(after.substr(0, line_end(after, next)).substr(line_start(after, next)));
  }
  style = read_style(window, typed);
  lead = masked.substr(lead_start(window, *this));
  read_zone(*this, window);
  read_brackets(*this, window);
  if (is_blank(typed)) read_above(*this, window, masked.size() - lead.size());
  const std::string_view masked_before_cursor = std::string_view(window.mask).substr(0, window.cursor);
  if (const auto header = is_blank(rest) ? outermost_function(*language, masked_before_cursor) : std::nullopt) {
    function_width = style.width(window.from(*header));
  }
}

bool Surroundings::starts_empty_body(std::size_t width) const {
  return zone == Zone::code && is_blank(typed) && above != Wholeness::whole && above_width < width &&
         style.width(line_below) < width;
}

Joined::Joined(const Surroundings& around, std::string_view written)
    : cursor(around.lead.size()),
      text(std::string(around.lead).append(written)),
      mask(code_mask(*around.language, text)) {}
}  // namespace completion::trimming
