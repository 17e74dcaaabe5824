// Recognises the setting `context.exclude` however it is misspelt, since overlooking it would leak files.
#pragma once

#include <string>
#include <string_view>

#include "support/text/ascii.h"

namespace support {
// `key` is dotted. Any group will do, since no other setting has a name like these.
[[nodiscard]] inline bool means_exclusion(std::string_view key) {
  const std::string name = lower_case(key);
  const std::string last_part = name.substr(name.find_last_of("._-") + 1);
  return name.find("exclu") != std::string::npos || edit_distance(last_part, "exclude") <= 2 ||
         edit_distance(name, "context.ignore") <= 2;
}

// For a settings file that is not TOML: false only if its bytes show that it names no exclusion.
[[nodiscard]] inline bool may_name_exclusions(std::string text) {
  std::erase(text, '\0');  // As in UTF-16.
  for (const std::string_view line : split(text, '\n')) {
    if (line.find("exclu") != std::string_view::npos || means_exclusion(trim(line.substr(0, line.find('=')))))
      return true;
  }
  return false;
}
}  // namespace support
