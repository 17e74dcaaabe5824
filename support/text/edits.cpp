#include "support/text/edits.h"

#include <algorithm>

namespace support {
std::string apply_edits(std::string_view text, std::span<const Edit> edits) {
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result.append(text.substr(copied, edit.begin - copied)).append(edit.text);
    copied = edit.end;
  }
  return result.append(text.substr(copied));
}

Change difference(std::string_view old_text, std::string_view new_text) {
  // Whole blocks first: memcmp is many times faster than a loop over bytes, and this runs on every key.
  constexpr std::size_t block = 512;
  const std::size_t shorter = std::min(old_text.size(), new_text.size());
  std::size_t start = 0;
  while (start + block <= shorter && old_text.substr(start, block) == new_text.substr(start, block)) start += block;
  while (start < shorter && old_text[start] == new_text[start]) ++start;
  old_text.remove_prefix(start);
  new_text.remove_prefix(start);
  for (const std::size_t step : {block, std::size_t{1}}) {
    while (old_text.size() >= step && new_text.ends_with(old_text.substr(old_text.size() - step))) {
      old_text.remove_suffix(step);
      new_text.remove_suffix(step);
    }
  }
  return {{start, start + old_text.size()}, {start, start + new_text.size()}};
}

}  // namespace support
