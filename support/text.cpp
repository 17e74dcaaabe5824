// Small questions about text.
#include "support/text.h"

#include <algorithm>

namespace support {
std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = lower_case(byte);
  return lower;
}

bool is_blank(std::string_view text) { return text.find_first_not_of(blanks) == std::string_view::npos; }

std::string_view trim(std::string_view text) {
  text = trim_end(text);
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

std::string_view trim_end(std::string_view text) { return text.substr(0, text.find_last_not_of(blanks) + 1); }

std::string_view indentation(std::string_view line) { return line.substr(0, line.find_first_not_of(" \t")); }

bool is_listed(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}
}  // namespace support
