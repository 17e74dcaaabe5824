#include "engine/tokenizer/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/text/utf8.h"

namespace engine {
namespace {
using CodePoint = utf8proc_int32_t;

int combining_class(CodePoint code) { return utf8proc_get_property(code)->combining_class; }

// utf8proc_map would do all this, but it orders marks in quadratic time, and a file can hold a long run of them.
void append_nfc(std::string& result, std::string_view text) {
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  std::vector<CodePoint> codes;
  while (!text.empty()) {
    const support::DecodedCharacter character = *support::decode_first(text);
    std::array<CodePoint, 4> parts{};  // No canonical decomposition is longer.
    const auto count = utf8proc_decompose_char(character.code, parts.data(), parts.size(), options, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    text.remove_prefix(character.length);
  }
  for (auto marks = codes.begin(); marks != codes.end();) {
    marks = std::find_if(marks, codes.end(), combining_class);
    const auto marks_end = std::find_if_not(marks, codes.end(), combining_class);
    std::ranges::stable_sort(marks, marks_end, {}, combining_class);
    marks = marks_end;
  }
  codes.push_back(0);  // Room for the terminator: the UTF-8 is written over the code points.
  const auto length = utf8proc_reencode(codes.data(), std::ssize(codes) - 1, options);
  result.append(reinterpret_cast<const char*>(codes.data()), length);
}

// Older utf8proc takes this vowel for an empty final consonant, and drops it after a Hangul syllable.
void append_nfc_keeping_vowel(std::string& result, std::string_view text) {
  constexpr std::string_view vowel = "\u11A7";
  for (auto at = text.find(vowel); at != text.npos; at = text.find(vowel)) {
    append_nfc(result, text.substr(0, at));
    result += vowel;
    text.remove_prefix(at + vowel.size());
  }
  append_nfc(result, text);
}

// Visible Latin-1 bytes stand for themselves. The other 68 are spelled U+0100 upward, in order.
constexpr CodePoint first_stand_in = 0x100;
constexpr auto hidden_bytes = [] {
  std::array<char, 68> bytes{};
  std::size_t count = 0;
  for (int byte = 0; byte < 256; ++byte) {
    if (byte <= ' ' || (byte >= 127 && byte <= 160) || byte == 173) bytes[count++] = static_cast<char>(byte);
  }
  return bytes;
}();
}  // namespace

std::size_t invalid_utf8_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && !support::decode_first(text.substr(length))) ++length;
  return length;
}

std::string to_nfc(std::string_view valid_text) {
  // Nothing combines with what precedes an ASCII character, so only the other runs, each with the one character before
  // it, can change.
  std::string result;
  for (auto done = valid_text.begin(); done != valid_text.end();) {
    auto run = std::find_if_not(done, valid_text.end(), support::is_ascii);
    const auto run_end = std::find_if(run, valid_text.end(), support::is_ascii);
    if (run != done) --run;
    result.append(done, run);
    append_nfc_keeping_vowel(result, {run, run_end});
    done = run_end;
  }
  return result;
}

void append_spelled_bytes(std::string& bytes, std::string_view spelling) {
  // Decoded here because loading a vocabulary is mostly this loop. No character of the alphabet is over two bytes long.
  for (std::size_t at = 0; at < spelling.size(); ++at) {
    const bool is_pair = (spelling[at] & 0xE0) == 0xC0 && at + 1 < spelling.size();
    const CodePoint code = is_pair ? (spelling[at] & 0x1F) << 6 | (spelling[at + 1] & 0x3F) : 0;
    if (is_pair && code < first_stand_in + std::ssize(hidden_bytes)) {
      bytes += code < first_stand_in ? static_cast<char>(code) : hidden_bytes[code - first_stand_in];
      ++at;
    } else {
      bytes += spelling[at];
    }
  }
}
}  // namespace engine
