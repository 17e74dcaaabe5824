#include "support/text/nearest.h"

#include <algorithm>

#include "support/text/ascii.h"

namespace support {
namespace {
// Letters in the wrong order are one slip, where Levenshtein counts two or more.
std::size_t slips_between(std::string_view word, std::string_view name) {
  const std::size_t distance = edit_distance(word, name);
  return distance == 2 && std::ranges::is_permutation(word, name) ? 1 : distance;
}
}  // namespace

std::optional<std::string> nearest_name(std::string_view word, std::span<const std::string> names) {
  const std::string typed = lower_case(word);
  const auto slips = [&](const std::string& name) { return slips_between(typed, lower_case(name)); };
  const auto closest = std::ranges::min_element(names, {}, slips);
  if (closest == names.end()) return std::nullopt;
  if (slips(*closest) <= 1 && typed.size() > 1) return *closest;
  const auto longer =
      std::ranges::find_if(names, [&](const auto& name) { return lower_case(name).starts_with(typed); });
  if (longer != names.end() && typed.size() > 2) return *longer;
  return slips(*closest) == 2 && typed.size() > 4 ? std::optional(*closest) : std::nullopt;
}
}  // namespace support
