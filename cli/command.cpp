#include "cli/command.h"

#include <fmt/core.h>
#include "support/text/number.h"

namespace cli {
Take take_switch(bool& into) {
  return [&into](const std::string&) { into = true; };
}

Take take_text(std::string& into) {
  return [&into](const std::string& word) { into = word; };
}

Take take_count(std::size_t& into, std::size_t least) {
  return [&into, least](const std::string& word) {
    const auto count = support::number_in<std::size_t>(word);
    if (!count || *count < least) {
      throw UsageError(fmt::format("'{}' will not do", word), fmt::format("give a whole number, {} or more", least));
    }
    into = *count;
  };
}

Take take_number(float& into, float least, float most) {
  return [&into, least, most](const std::string& word) {
    const auto number = support::number_in<float>(word);
    if (!number || !(*number >= least && *number <= most)) {
      throw UsageError(fmt::format("'{}' will not do", word), fmt::format("give a number from {} to {}", least, most));
    }
    into = *number;
  };
}
}  // namespace cli
