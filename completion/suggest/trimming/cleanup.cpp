#include "completion/suggest/trimming/cleanup.h"

#include <algorithm>

#include "completion/prompt/format.h"
#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"

namespace completion::trimming {
namespace {
using support::fence;

void end_at(Cleaned& cleaned, std::size_t position) {
  if (position >= cleaned.text.size()) return;
  cleaned.text.resize(position);
  cleaned.ended = true;
}

void end_at_control_character(Cleaned& cleaned) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
  end_at(cleaned, std::ranges::find_if(cleaned.text, is_control) - cleaned.text.begin());
}

// The role that a letter would have after `written`.
char role_after(std::string_view written, const Surroundings& around) {
  return Joined(around, std::string(written) + 'x').mask.back();
}

// Whether a string that began on the last line of `written` is still open.
bool ends_in_short_string(std::string_view written, const Surroundings& around) {
  const Joined joined(around, std::string(written) + 'x');
  return joined.mask.back() == string_body &&
         joined.mask.find(string_start, line_start(joined.text, joined.text.size())) != none;
}

// A file that spells markers itself may get more of them, and a string may name one.
void end_at_marker(Cleaned& cleaned, const Surroundings& around) {
  for (const std::string_view marker :
       {"<|fim_",      "<|im_",       "<|end",     "<|eot_",     "<|start_header", "<|file_sep",
        "<|repo_name", "<|assistant", "<|user",    "<|filename", "<|reponame",     "<|start_of_role",
        "<[fim-",      "<fim_",       "<file_sep", "<｜",        "<think>",        "</think>",
        "<tool_call>", "<EOT>",       "<MID>",     "<SUF>",      gap_marker}) {
    std::size_t found = cleaned.text.find(marker);
    while (found != none && ends_in_short_string(std::string_view(cleaned.text).substr(0, found), around))
      found = cleaned.text.find(marker, found + 1);
    if (found != none && around.nearby.find(marker) == none) end_at(cleaned, found);
  }
}

// In a prompt without markers, a comment that only names a file begins the next one.
void end_at_next_file(Cleaned& cleaned, const Surroundings& around) {
  const std::string_view text = cleaned.text;
  for (std::size_t start = lines_down(text, 0, around.typed.empty() ? 0 : 1); start < text.size();
       start = lines_down(text, start, 1)) {
    const std::string line(text.substr(start, lines_down(text, start, 1) - start));
    const std::size_t space = line.find(' ');
    if (space == none) continue;
    const std::string name = line.substr(space + 1, line.find_first_of(" \n", space + 1) - space - 1);
    if (!languages::identify("", name).name().empty() && line == heading(name, "")) return end_at(cleaned, start);
  }
}

// "Here is the code:" and whatever else comes before the fence.
void drop_preamble(Cleaned& cleaned, const Surroundings& around) {
  constexpr std::size_t longest_preamble = 300;
  if (around.zone != Zone::code || around.in_text || around.language->has(Language::prose)) return;
  for (const std::string_view start : {"Here is ", "Here's ", "Sure, ", "Sure! ", "Certainly, ", "Certainly! "}) {
    if (!trim(cleaned.text).starts_with(start)) continue;
    const std::size_t found = cleaned.text.find(fence);
    // After a tag or a key, it is markup's own text.
    if (found == none && around.language->has(Language::loose_brackets) && !is_blank(around.typed)) return;
    cleaned.ended = cleaned.ended || (found == none && cleaned.text.size() > longest_preamble);
    cleaned.text.erase(0, found);
  }
}

// Says whether the text opened with a fence.
bool unwrap_fence(Cleaned& cleaned, const Surroundings& around, bool in_fence) {
  std::string& text = cleaned.text;
  std::size_t found = text.find(fence);
  // In documentation a fence is the author's.
  if (found == none || (around.zone != Zone::code && !in_fence)) return false;
  const bool is_prose = around.file_language->has(Language::prose) ||
                        (around.language->name().empty() && around.before.find(fence) != none);
  const bool file_has_fences = around.nearby.find(fence) != none || around.file_language->has(Language::fences);
  const std::string_view before = std::string_view(text).substr(0, found);
  // A bare fence closes the code where one is open, or on a later line. What follows it is prose.
  const bool is_bare = line_end(text, found) == found + fence.size();
  const bool opens = is_blank(before) && !(file_has_fences && (is_prose || around.zone != Zone::code)) &&
                     !(is_bare && (in_fence || is_one_of('\n', before)));
  if (opens) text.erase(0, lines_down(text, found, 1));

  for (found = text.find(fence); found != none; found = text.find(fence, found + fence.size())) {
    const std::string_view code = std::string_view(text).substr(0, found);
    const bool starts_line = is_blank(code.substr(line_start(code, found)));
    if ((starts_line && (opens || in_fence || !file_has_fences)) || (!is_prose && is_code(role_after(code, around))))
      break;
  }
  end_at(cleaned, found);
  return opens;
}

// In a fence, the model may write the lines above again. While it may still be doing so, nothing is left.
void drop_repeated_lines(Cleaned& cleaned, const Surroundings& around) {
  const std::string_view before = around.before;
  const std::size_t own_line = line_start(before, before.size());
  for (std::size_t start = 0; start < own_line; start = lines_down(before, start, 1)) {
    const std::string_view lines = before.substr(start, own_line - start);
    if (!is_blank(lines) && (cleaned.text.starts_with(lines) || lines.starts_with(cleaned.text))) {
      cleaned.text.erase(0, lines.size());
      return;
    }
  }
}

void drop_repeated_start(Cleaned& cleaned, const Surroundings& around, bool fenced) {
  const std::string_view typed = around.typed.substr(indentation(around.typed).size());
  const std::string_view blanks = indentation(cleaned.text);
  if (!std::string_view(cleaned.text).substr(blanks.size()).starts_with(typed)) return;
  if (fenced) cleaned.margin = around.style.width(blanks);
  if (typed.empty()) return;
  // `max(max(a, b), c)` and `------` are code; `print(print(` is a model that starts the line again.
  const std::size_t too_long_for_chance = is_opener(typed.back()) ? 5 : 3;
  const bool has_word = std::ranges::any_of(typed, is_word_byte);
  if (fenced || typed.back() == ' ' || (has_word && typed.size() >= too_long_for_chance)) {
    cleaned.text.erase(0, blanks.size() + typed.size());
  }
}
}  // namespace

Cleaned clean_up(std::string_view written, const Surroundings& around, bool in_fence) {
  constexpr std::size_t longest_character = 4;
  Cleaned cleaned{.text = std::string(valid_utf8_prefix(written))};
  cleaned.ended = written.size() - cleaned.text.size() >= longest_character;
  std::erase(cleaned.text, '\r');
  end_at_control_character(cleaned);
  end_at_marker(cleaned, around);
  drop_preamble(cleaned, around);
  const bool fenced = unwrap_fence(cleaned, around, in_fence);
  if (fenced) drop_repeated_lines(cleaned, around);
  // An element may well hold another of its kind.
  if (fenced || in_fence || !around.in_text || !around.typed.ends_with('>'))
    drop_repeated_start(cleaned, around, fenced);
  end_at_next_file(cleaned, around);
  return cleaned;
}
}  // namespace completion::trimming
