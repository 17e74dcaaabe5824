// Asks utf8proc for the case of letters beyond ASCII.
#include "context_builder/text/parts.h"

#include <utf8proc.h>

#include <array>
#include <span>

#include "support/text/utf8.h"

namespace context_builder {
namespace {
// Removes a code point from the start of `text`, and gives it. If none is there, it removes nothing and gives -1.
utf8proc_int32_t take_code_point(std::string_view& text) {
  const auto character = support::decode_first(text);
  if (!character) return -1;
  text.remove_prefix(character->length);
  return character->code;
}
}  // namespace

Character first_character_beyond_ascii(std::string_view text) {
  std::string_view rest = text;
  const utf8proc_int32_t first = take_code_point(rest);
  if (first < 0) return {text.substr(0, 1)};
  for (std::string_view ahead = rest; utf8proc_category(take_code_point(ahead)) == UTF8PROC_CATEGORY_MN;) rest = ahead;
  const utf8proc_category_t category = utf8proc_category(first);
  return {text.substr(0, text.size() - rest.size()), category == UTF8PROC_CATEGORY_LU,
          category == UTF8PROC_CATEGORY_LL};
}

void append_folded(std::string_view text, std::string& folded) {
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE);
  for (utf8proc_int32_t code_point = take_code_point(text); code_point >= 0; code_point = take_code_point(text)) {
    std::array<utf8proc_int32_t, 8> pieces{};  // No code point has more than four.
    const auto count = utf8proc_decompose_char(code_point, pieces.data(), pieces.size(), options, nullptr);
    for (const utf8proc_int32_t piece : std::span(pieces).first(count)) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      folded.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(piece, bytes.data()));
    }
  }
}
}  // namespace context_builder
