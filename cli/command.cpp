#include "cli/command.h"

#include <fmt/core.h>

#include <charconv>

namespace cli {
namespace {
template <typename Number>
bool parse_whole(const std::string& word, Number& number) {
  const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), number);
  return failure == std::errc() && end == word.data() + word.size();
}
}  // namespace

Take take_switch(bool& into) {
  return [&into](const std::string&) { into = true; };
}

Take take_text(std::string& into) {
  return [&into](const std::string& word) { into = word; };
}

Take take_count(std::size_t& into, std::size_t least) {
  return [&into, least](const std::string& word) {
    if (parse_whole(word, into) && into >= least) return;
    throw UsageError(fmt::format("'{}' will not do", word), fmt::format("give a whole number, {} or more", least));
  };
}

Take take_number(float& into, float least, float most) {
  return [&into, least, most](const std::string& word) {
    if (parse_whole(word, into) && into >= least && into <= most) return;
    throw UsageError(fmt::format("'{}' will not do", word), fmt::format("give a number from {} to {}", least, most));
  };
}
}  // namespace cli
