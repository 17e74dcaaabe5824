// Reading, cleaning, comparing and splitting text.
#include "context_builder/text/text.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "support/text/utf8.h"

namespace context_builder {
namespace {
bool is_plain_ascii(std::string_view bytes) {
  constexpr std::uint64_t high_bits = 0x8080808080808080;
  std::uint64_t seen = 0;
  std::size_t at = 0;
  for (std::uint64_t eight = 0; at + sizeof eight <= bytes.size(); at += sizeof eight) {
    std::memcpy(&eight, bytes.data() + at, sizeof eight);
    seen |= eight;
  }
  for (; at < bytes.size(); ++at) seen |= static_cast<unsigned char>(bytes[at]);
  return (seen & high_bits) == 0 && bytes.find('\r') == std::string_view::npos;
}

using ByteSet = std::array<bool, 256>;

constexpr ByteSet all_but(std::string_view dropped) {
  ByteSet kept{};
  kept.fill(true);
  for (const unsigned char byte : support::blanks) kept[byte] = false;
  for (const unsigned char byte : dropped) kept[byte] = false;
  return kept;
}

std::string keep_only(std::string_view text, const ByteSet& kept) {
  std::string result(text.size(), '\0');
  char* end = result.data();
  for (const char byte : text) {
    *end = byte;
    end += kept[static_cast<unsigned char>(byte)];
  }
  result.resize(end - result.data());
  return result;
}
}  // namespace

std::optional<std::string> read_start(const std::filesystem::path& file, std::size_t bytes) {
  // Read, not mapped: an editor may shorten the file meanwhile.
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(file, error);
  if (error) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  std::string start(std::min(size, bytes), '\0');
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(stream.gcount());
  return start;
}

std::string clean_text(std::string bytes) {
  if (is_plain_ascii(bytes)) return bytes;
  std::string_view rest = bytes;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::string text;
  text.reserve(rest.size());
  while (!rest.empty()) {
    const auto special = std::ranges::find_if(rest, [](unsigned char byte) { return byte >= 0x80 || byte == '\r'; });
    text.append(rest.begin(), special);
    rest = {special, rest.end()};
    if (rest.empty()) break;
    if (rest.front() == '\r') {
      text += '\n';
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
      continue;
    }
    const auto character = support::decode_first(rest);
    text += character ? rest.substr(0, character->length) : "\xEF\xBF\xBD";
    rest.remove_prefix(character ? character->length : 1);
  }
  return text;
}

std::uint64_t fingerprint(std::string_view text) {
  static constexpr ByteSet kept = all_but("\"',;{}()\\");
  const std::string essence = keep_only(text, kept);
  return XXH3_64bits(essence.data(), essence.size());
}

std::string without_layout(std::string_view text) {
  static constexpr ByteSet kept = all_but("\"',;{}\\");
  return keep_only(text, kept);
}

}  // namespace context_builder
