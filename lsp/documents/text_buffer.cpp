#include "lsp/documents/text_buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "completion/text.h"

namespace lsp {
namespace {
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct Stretch {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

// Whole words at a time, so that a key in a minified file's one line stays cheap.
std::size_t ascii_words_bytes(std::string_view text) {
  std::size_t bytes = 0;
  for (std::uint64_t word = 0; bytes + sizeof word <= text.size(); bytes += sizeof word) {
    std::memcpy(&word, text.data() + bytes, sizeof word);
    if ((word & 0x8080'8080'8080'8080) != 0) break;
  }
  return bytes;
}

// The longest start of the line that takes at most this many columns.
Stretch advance(std::string_view line, std::size_t columns, PositionEncoding encoding) {
  if (encoding == PositionEncoding::utf8) {
    const std::size_t bytes = columns >= line.size() ? line.size() : completion::character_start(line, columns);
    return {bytes, bytes};
  }
  Stretch done;
  while (true) {
    const std::size_t ascii = ascii_words_bytes(line.substr(done.bytes, columns - done.columns));
    done = {done.bytes + ascii, done.columns + ascii};
    if (done.bytes == line.size()) return done;

    const auto lead = static_cast<unsigned char>(line[done.bytes]);
    const Stretch character = lead < 0x80   ? Stretch{1, 1}
                              : lead < 0xE0 ? Stretch{2, 1}
                              : lead < 0xF0 ? Stretch{3, 1}
                                            : Stretch{4, 2};
    if (done.columns + character.columns > columns || done.bytes + character.bytes > line.size()) return done;
    done = {done.bytes + character.bytes, done.columns + character.columns};
  }
}
}  // namespace

TextBuffer::TextBuffer(std::string_view editor_text, PositionEncoding encoding) : encoding_(encoding) {
  replace_all(editor_text);
}

void TextBuffer::replace_all(std::string_view editor_text) { splice(0, text_.size(), editor_text); }

void TextBuffer::replace(const Range& range, std::string_view editor_text) {
  auto [begin, end] = std::pair(stored_offset_at(range.start), stored_offset_at(range.end));
  if (begin > end) std::swap(begin, end);

  // Takes in a CR just before the range and an LF just after it, which may join the new text or each other.
  std::string widened(editor_text);
  if (begin > 0 && text_[begin - 1] == '\n' && line_ends_[line_at(begin - 1)].spelling == Break::cr) {
    widened.insert(0, 1, '\r');
    --begin;
  }
  if (end < text_.size() && text_[end] == '\n' && line_ends_[line_at(end)].spelling == Break::lf) {
    widened += '\n';
    ++end;
  }
  splice(begin, end, widened);
}

std::size_t TextBuffer::offset_at(const Position& position) const {
  return std::max(stored_offset_at(position), mark_bytes()) - mark_bytes();
}

std::pair<std::size_t, std::size_t> TextBuffer::offsets_of(const Range& range) const {
  return std::minmax({offset_at(range.start), offset_at(range.end)});
}

Position TextBuffer::position_at(std::size_t offset) const {
  const std::size_t stored_offset = std::min(offset + mark_bytes(), text_.size());
  const std::size_t line = line_at(stored_offset);
  const std::string_view before = std::string_view(text_).substr(0, stored_offset).substr(line_start(line));
  return {line, advance(before, before.size(), encoding_).columns};
}

TextEdit TextBuffer::edit_at(std::size_t begin, std::size_t end, std::string_view text) const {
  TextEdit edit{.range = {position_at(begin), position_at(end)}};
  // Where a file has both, a new CR or LF could join its neighbour, and a line would be lost. CRLF joins neither.
  const auto has = [&](Break kind) {
    return std::ranges::find(line_ends_, kind, &LineEnd::spelling) != line_ends_.end();
  };
  const bool must_be_crlf = has(Break::cr) && has(Break::lf);

  std::size_t line = edit.range.start.line;
  for (const char byte : text) {
    if (byte != '\n' || line_ends_.empty()) {
      edit.text += byte;
      continue;
    }
    edit.text += spelled(must_be_crlf ? Break::crlf : line_ends_[std::min(line, line_ends_.size() - 1)].spelling);
    if (line + 1 < edit.range.end.line) ++line;
  }
  return edit;
}

std::string TextBuffer::editor_text() const {
  std::string text;
  for (std::size_t line = 0; line < line_ends_.size(); ++line) {
    text.append(text_, line_start(line), line_ends_[line].offset - line_start(line));
    text += spelled(line_ends_[line].spelling);
  }
  return text.append(text_, line_start(line_ends_.size()));
}

std::string_view TextBuffer::spelled(Break line_break) {
  return line_break == Break::lf ? "\n" : line_break == Break::crlf ? "\r\n" : "\r";
}

std::size_t TextBuffer::mark_bytes() const { return text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; }

std::size_t TextBuffer::line_start(std::size_t line) const { return line == 0 ? 0 : line_ends_[line - 1].offset + 1; }

std::size_t TextBuffer::line_at(std::size_t stored_offset) const {
  return std::ranges::lower_bound(line_ends_, stored_offset, {}, &LineEnd::offset) - line_ends_.begin();
}

std::size_t TextBuffer::stored_offset_at(const Position& position) const {
  if (position.line > line_ends_.size()) return text_.size();
  const std::size_t start = line_start(position.line);
  const std::size_t end = position.line < line_ends_.size() ? line_ends_[position.line].offset : text_.size();
  return start + advance(std::string_view(text_).substr(start, end - start), position.character, encoding_).bytes;
}

void TextBuffer::splice(std::size_t begin, std::size_t end, std::string_view editor_text) {
  std::string inserted;
  inserted.reserve(editor_text.size());
  std::vector<LineEnd> inserted_ends;
  while (true) {
    const auto line_break = std::ranges::find_if(editor_text, [](char byte) { return byte == '\n' || byte == '\r'; });
    inserted.append(editor_text.begin(), line_break);
    editor_text.remove_prefix(line_break - editor_text.begin());
    if (editor_text.empty()) break;

    const Break spelling = editor_text.front() == '\n'       ? Break::lf
                           : editor_text.starts_with("\r\n") ? Break::crlf
                                                             : Break::cr;
    inserted_ends.push_back({begin + inserted.size(), spelling});
    inserted += '\n';
    editor_text.remove_prefix(spelling == Break::crlf ? 2 : 1);
  }

  const auto later = line_ends_.erase(line_ends_.begin() + line_at(begin), line_ends_.begin() + line_at(end));
  const std::size_t new_end = begin + inserted.size();
  std::for_each(later, line_ends_.end(), [&](LineEnd& line_end) { line_end.offset = line_end.offset - end + new_end; });
  line_ends_.insert(later, inserted_ends.begin(), inserted_ends.end());
  text_.replace(begin, end - begin, inserted);
}
}  // namespace lsp
