#include "completion/suggest/trimming/surroundings.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "completion/prompt/frame.h"
#include "completion/suggest/trimming/functions.h"
#include "completion/suggest/trimming/lexing.h"
#include "completion/suggest/trimming/own_zones.h"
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
  std::size_t top = 0;  // The first line of the cursor's language.

  [[nodiscard]] std::string_view from(std::size_t position) const { return std::string_view(text).substr(position); }
  [[nodiscard]] std::string_view masked_line(std::size_t start) const {
    return std::string_view(mask).substr(start, line_end(mask, start) - start);
  }
};

// Far into a file, masking begins at a line that is unlikely to lie in a string or a comment.
std::size_t window_start(const Language& language, std::string_view text, std::size_t cursor) {
  // No line of a page or a document tells which language it is in.
  const bool has_injections = language.has(Language::markup | Language::fences);
  if (cursor <= (has_injections ? 8 : 1) * masked_before) return 0;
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
      style.is_mixed |= style.uses_tabs.value_or(line.front() == '\t') != (line.front() == '\t');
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
  for (std::size_t start = own; start > window.top && best_width != 0;) {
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
  if (!start || *start < window.top) return;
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
    std::size_t line;
    std::optional<std::size_t> closed_at;
  };
  Brackets before(window.mask, 0);
  Brackets after(window.mask, window.cursor);
  after.open_at(window.mask.size());
  auto closer = after.unmatched().begin();
  std::vector<Open> opens;
  for (const std::size_t at : before.open_at(window.cursor) | std::views::reverse | std::views::take(most_owed)) {
    around.owed += closer_of(window.mask[at]);
    Open& open = opens.emplace_back(
        Open{around.style.width(window.from(statement_start(window.mask, at))), line_start(window.text, at)});
    if (closer == after.unmatched().end() || window.mask[*closer] != around.owed.back()) continue;
    // A string that is left open turns the rest inside out.
    const bool spans = window.mask[line_end(window.text, window.cursor)] == string_body;
    if (around.zone == Zone::string && spans && !around.zone_is_closed) continue;
    // A closer that stands further left belongs to an outer bracket.
    if (around.style.width(window.from(line_start(window.mask, *closer))) >= open.width) open.closed_at = *closer++;
  }

  // In `({ a▮` above a body, the brace cannot be the one that the file closes while the parenthesis stays open.
  for (std::size_t outer = opens.size(); outer-- > 1;) {
    if (!opens[outer].closed_at && opens[outer].line == opens[outer - 1].line &&
        opens[outer - 1].closed_at > window.cursor + around.rest.size() && around.owed[outer] != around.owed[outer - 1])
      opens[outer - 1].closed_at.reset();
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

// An editor that pairs nothing leaves the cursor's string or comment open, and the next one then seems to close it.
bool belongs_to_another(const Window& window, std::size_t closer, const Language& language) {
  const std::string_view text = window.text;
  if (line_start(text, closer) <= window.cursor) return false;
  if (window.mask[closer] == comment_end) {
    const std::string_view opener = language.comments.open;
    return !opener.empty() && text.find(opener, window.cursor) < closer;
  }
  if (!is_one_of(text[closer], "\"'`") || window.mask[closer + 1] == string_end) return false;
  const char next = closer + 1 < text.size() ? text[closer + 1] : '\n';
  const std::string_view before = text.substr(0, closer);
  return !is_one_of(next, " \t\n,;)].>/") || before.ends_with('(') || before.ends_with("= ") || before.ends_with(", ");
}

void read_zone(Surroundings& around, const Window& window) {
  const char role = window.mask[window.cursor];
  if (!is_code(role)) around.zone = role == comment_body ? Zone::comment : Zone::string;
  if (around.zone == Zone::code && !around.in_string) return;
  OwnZones zones(window.mask, window.cursor, around.zone == Zone::comment);
  for (std::size_t at = window.cursor; at < window.mask.size(); ++at) {
    const char masked = window.mask[at];
    if (zones.holds(at)) continue;
    if (masked == '\n' && !is_code(window.mask[at - 1])) return;
    if (masked != string_end && masked != comment_end) continue;
    around.zone_is_closed = (!around.ends_line || at > window.cursor + around.rest.size()) &&
                            !belongs_to_another(window, at, *around.language);
    return;
  }
}

// Gives the lexer that has read up to `near`, a line's start before the cursor.
Lexer mask_window(Window& window, Surroundings& around, std::size_t near) {
  Lexer lexer(*around.file_language);
  window.mask = lexer.mask(window.from(0).substr(0, near));
  Lexer at_near = lexer;
  Lexer at_cursor = lexer;
  window.mask += lexer.mask(window.from(near));
  at_cursor.mask(window.from(near).substr(0, window.cursor - near));
  around.in_string = at_cursor.is_in_string();
  around.in_text = at_cursor.is_in_text();
  if (const auto& injection = at_cursor.injection();
      injection && injection->start < line_start(window.text, window.cursor)) {
    around.language = injection->language;
    window.top = lines_down(window.text, injection->start, 1);
  }
  return at_near;
}
}  // namespace

std::size_t IndentStyle::width(std::string_view line) const {
  const std::string_view blanks = indentation(line);
  return blanks.size() + std::ranges::count(blanks, '\t') * (level - 1);
}

bool IndentStyle::is_foreign(std::string_view line) const {
  return uses_tabs && !is_mixed && (*uses_tabs ? line.starts_with(' ') : is_one_of('\t', indentation(line)));
}

std::string IndentStyle::spell(std::size_t columns) const {
  const std::size_t tabs = uses_tabs.value_or(false) ? columns / level : 0;
  return std::string(tabs, '\t').append(columns - tabs * level, ' ');
}

Surroundings::Surroundings(const Document& document, std::size_t cursor)
    : file_language(&languages::identify(document.language, document.path)),
      language(file_language),
      lead_lexer(*file_language) {
  const std::string_view text = *document.text;
  const std::size_t start = window_start(*language, text, cursor);
  const std::string_view masked = text.substr(start, cursor - start);
  after = text.substr(cursor, reach);
  Window window{.text = std::string(masked).append("x").append(after), .cursor = masked.size()};
  std::size_t near = lines_up(masked, masked.size() - std::min(masked.size(), lead_reach), 4);
  const Lexer at_near = mask_window(window, *this, near);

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
  const std::size_t lead_at = lead_start(window, *this);
  lead = masked.substr(lead_at);
  if (lead_at >= near) lead_lexer = at_near;
  if (lead_at < near) near = 0;
  lead_lexer.mask(masked.substr(near, lead_at - near));
  read_zone(*this, window);
  read_brackets(*this, window);
  if (is_blank(typed)) read_above(*this, window, lead_at);
  const std::string_view masked_before_cursor =
      std::string_view(window.mask).substr(window.top, window.cursor - window.top);
  if (const auto header = is_blank(rest) ? outermost_function(*language, masked_before_cursor) : std::nullopt) {
    function_width = style.width(window.from(window.top + *header));
  }
}

bool Surroundings::starts_empty_body(std::size_t width) const {
  return zone == Zone::code && is_blank(typed) && above != Wholeness::whole && above_width < width &&
         style.width(line_below) < width;
}

Joined::Joined(const Surroundings& around, std::string_view written)
    : cursor(around.lead.size()),
      text(std::string(around.lead).append(written)),
      mask(Lexer(around.lead_lexer).mask(text)) {}
}  // namespace completion::trimming
