// Walks up through the headers of the enclosing blocks, by their indentation.
#include "completion/suggest/trimming/functions.h"

#include <algorithm>

#include "completion/suggest/trimming/lexing.h"
#include "completion/suggest/trimming/statement.h"
#include "completion/text.h"
#include "context_builder/text/words.h"

namespace completion::trimming {
namespace {
bool has_word_among(std::string_view code, std::string_view words) {
  bool found = false;
  context_builder::for_each_word(code, [&](std::string_view word) { found = found || is_listed(word, words); });
  return found;
}

// `code` runs from the start of a statement to the end of the mask.
bool is_function_header(const Language& language, std::string_view code) {
  const std::size_t stop = std::min(code.find_first_of("({=;\n"), code.size());
  const std::string_view start = code.substr(0, stop);
  if (has_word_among(start, "if else for foreach while switch match try catch synchronized using lock class record")) {
    return false;
  }
  if (has_word_among(start, "def defp fn fun func function sub")) return true;
  if (without_last_comment(code.substr(0, line_end(code, 0))).ends_with("=> {"))
    return code.substr(stop).starts_with('=');
  if (language.has(Language::indented_blocks) || !code.substr(stop).starts_with('(')) return false;

  // As in C: parameters, and then a body.
  Brackets brackets(code, stop);
  std::size_t end = stop + 1;
  while (end < code.size() && !brackets.open_at(end).empty()) ++end;
  const std::string_view after = code.substr(end, code.find_first_of("{;", end) - end);
  const std::string_view next_line = trim(after.substr(line_end(after, 0)));
  return code.substr(end + after.size()).starts_with('{') &&
         (next_line.empty() || next_line.starts_with(':') || first_word(next_line) == "throws");
}
}  // namespace

std::optional<std::size_t> outermost_function(const Language& language, std::string_view mask) {
  std::optional<std::size_t> function;
  std::size_t limit = none;  // A header is indented less than this.
  for (std::size_t end = mask.size(); limit > 0;) {
    const std::size_t own_start = line_start(mask, end);
    const std::string_view line = without_last_comment(mask.substr(own_start, end - own_start));
    std::size_t start = own_start;
    if (!line.empty() && !trim(line).starts_with('#') && indentation(line).size() < limit) {
      start = statement_start(mask, end);
      const std::string_view code = mask.substr(start);
      const std::size_t width = indentation(code).size();
      if (is_function_header(language, code)) function = start;
      // The header of `end`, `else` or a lone `{` is further up, and as deep.
      const bool lacks_header =
          closes_block(language, code.substr(width)) || continues_block(language, code.substr(width));
      limit = lacks_header ? width + 1 : width;
    }
    if (start == 0) break;
    end = start - 1;
  }
  return function;
}
}  // namespace completion::trimming
