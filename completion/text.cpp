// Moving about in source text by lines and characters.
#include "completion/text.h"

#include <algorithm>

#include "engine/tokenizer/unicode.h"

namespace completion {
std::size_t line_start(std::string_view text, std::size_t position) {
  const std::size_t found = text.substr(0, position).rfind('\n');
  return found == std::string_view::npos ? 0 : found + 1;
}

std::size_t line_end(std::string_view text, std::size_t position) {
  return std::min(text.find('\n', position), text.size());
}

std::size_t lines_up(std::string_view text, std::size_t position, std::size_t count) {
  position = line_start(text, position);
  for (; count > 0 && position > 0; --count) position = line_start(text, position - 1);
  return position;
}

std::size_t lines_down(std::string_view text, std::size_t position, std::size_t count) {
  for (; count > 0 && position < text.size(); --count) position = std::min(line_end(text, position) + 1, text.size());
  return position;
}

std::size_t character_start(std::string_view text, std::size_t position) {
  const auto continues = [&] { return (static_cast<unsigned char>(text[position]) & 0xC0) == 0x80; };
  for (int step = 0; step < 3 && position > 0 && position < text.size() && continues(); ++step) --position;
  return position;
}

std::string_view valid_utf8_prefix(std::string_view bytes) { return bytes.substr(0, engine::valid_utf8_length(bytes)); }

std::string take_characters(std::string& bytes, bool more_may_come) {
  constexpr std::size_t longest_character = 4;
  std::string text;
  for (;;) {
    const std::string_view valid = valid_utf8_prefix(bytes);
    text += valid;
    bytes.erase(0, valid.size());
    if (bytes.empty() || (more_may_come && bytes.size() < longest_character)) return text;
    text += "\uFFFD";
    bytes.erase(0, 1);
  }
}
}  // namespace completion
