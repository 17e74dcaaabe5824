// Takes out of the model's text what is not code, and what is there already.
#include "completion/answer/cleanup.h"

#include <algorithm>

#include "completion/text.h"

namespace completion {
namespace {
constexpr std::string_view fence = "```";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

void end_at(Cleaned& cleaned, std::size_t position) {
  if (position >= cleaned.text.size()) return;
  cleaned.text.resize(position);
  cleaned.ended = true;
}

void end_at_control_character(Cleaned& cleaned) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
  end_at(cleaned, std::ranges::find_if(cleaned.text, is_control) - cleaned.text.begin());
}

// A file that spells markers or fences itself may get more of them.
void end_at_marker(Cleaned& cleaned, const Surroundings& around) {
  for (const std::string_view marker : {"<|fim_", "<|im_", "<|endoftext", "<|file_sep", "<|repo_name", "<think>"}) {
    if (!contains(around.nearby, marker)) end_at(cleaned, cleaned.text.find(marker));
  }
}

// Says whether the text opened with a fence.
bool unwrap_fence(Cleaned& cleaned, const Surroundings& around) {
  if (contains(around.nearby, fence)) return false;
  std::size_t found = cleaned.text.find(fence);
  const std::string_view before = std::string_view(cleaned.text).substr(0, found);
  // A bare fence on a later line closes the code: what follows it is prose.
  const bool opens = found != std::string::npos && is_blank(before) &&
                     (!contains(before, "\n") || line_end(cleaned.text, found) > found + fence.size());
  if (opens) {
    cleaned.text.erase(0, lines_down(cleaned.text, found, 1));
    found = cleaned.text.find(fence);
  }
  end_at(cleaned, found);
  return opens;
}

void drop_repeated_line(std::string& text, const Surroundings& around, bool fenced) {
  // `f(f(x))` is code; `print(print(` is a model that starts the line again.
  constexpr std::size_t too_long_for_chance = 5;
  const std::string_view typed = around.typed.substr(indentation(around.typed).size());
  if (typed.empty() || (!fenced && typed.size() < too_long_for_chance)) return;
  const std::size_t indent = indentation(text).size();
  if (std::string_view(text).substr(indent).starts_with(typed)) text.erase(0, indent + typed.size());
}

void drop_repeated_indentation(std::string& text, const Surroundings& around) {
  const std::string_view more = indentation(text);
  if (around.typed.empty() || !is_blank(around.typed) || more.empty()) return;
  const std::size_t above = indentation(around.line_above).size();
  const bool deep_enough =
      around.typed.size() > above || (around.typed.size() == above && !opens_block(around.line_above));
  const bool other_style = more.front() != around.typed.front();
  if (deep_enough && (other_style || more.starts_with(around.typed))) text.erase(0, more.size());
}
}  // namespace

Cleaned clean_up(std::string_view written, const Surroundings& around) {
  Cleaned cleaned{.text = std::string(valid_utf8_prefix(written))};
  std::erase(cleaned.text, '\r');
  end_at_control_character(cleaned);
  end_at_marker(cleaned, around);
  const bool fenced = unwrap_fence(cleaned, around);
  drop_repeated_line(cleaned.text, around, fenced);
  drop_repeated_indentation(cleaned.text, around);
  return cleaned;
}
}  // namespace completion
