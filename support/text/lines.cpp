#include "support/text/lines.h"

#include <algorithm>

namespace support {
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

Lines::Lines(std::string_view text) : text_(text), starts_{0} {
  for (auto end = text.find('\n'); end != std::string_view::npos && end + 1 < text.size();
       end = text.find('\n', end + 1)) {
    starts_.push_back(static_cast<std::uint32_t>(end + 1));
  }
  starts_.push_back(static_cast<std::uint32_t>(text.size()));
}

std::uint32_t Lines::line_at(std::size_t offset) const {
  return static_cast<std::uint32_t>(std::upper_bound(starts_.begin(), starts_.end() - 1, offset) - starts_.begin() - 1);
}

std::string_view Lines::operator[](std::uint32_t line) const {
  std::string_view text = (*this)[LineRange{line, line}];
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text;
}

std::string_view Lines::operator[](LineRange range) const {
  return text_.substr(starts_[range.first], starts_[range.last + 1] - starts_[range.first]);
}

LineRange Lines::widened(LineRange range, std::uint32_t margin) const {
  return {range.first - std::min(range.first, margin), std::min(range.last + margin, count() - 1)};
}
}  // namespace support
