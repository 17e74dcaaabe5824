// Moving about in source text by lines and characters.
#include "completion/text.h"

#include <utf8proc.h>

#include <algorithm>

namespace completion {
namespace {
constexpr std::string_view white_space = " \t\n";
}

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

std::string_view indentation(std::string_view line) { return line.substr(0, line.find_first_not_of(" \t")); }

bool is_blank(std::string_view text) { return text.find_first_not_of(white_space) == std::string_view::npos; }

std::string_view trim_end(std::string_view text) {
  return is_blank(text) ? text.substr(0, 0) : text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view trim(std::string_view text) {
  text = trim_end(text);
  return text.empty() ? text : text.substr(text.find_first_not_of(white_space));
}

std::string_view valid_utf8_prefix(std::string_view bytes) {
  std::size_t size = 0;
  while (size < bytes.size()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data() + size),
                                                     static_cast<utf8proc_ssize_t>(bytes.size() - size), &code_point);
    if (length <= 0) break;
    size += static_cast<std::size_t>(length);
  }
  return bytes.substr(0, size);
}
}  // namespace completion
