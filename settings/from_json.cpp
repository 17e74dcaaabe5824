// Reads assignments from the JSON that an editor sends.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "settings/assignment.h"

namespace settings {
namespace {
constexpr std::string_view section = "foretype";

bool is_within(std::string_view key, std::string_view group) {
  return key.starts_with(group) && (key.size() == group.size() || key[group.size()] == '.');
}

WrittenValue value_of(const nlohmann::json& value) {
  // Lua cannot tell an empty table from an empty list, and neither sets anything.
  if (value.empty()) return Unset{};
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>();
  if (std::ranges::all_of(value, &nlohmann::json::is_string)) return value.get<std::vector<std::string>>();
  return OtherValue{"a list that holds more than strings"};
}

void flatten(const nlohmann::json& object, const std::string& prefix, std::vector<Assignment>& assignments) {
  for (const auto& item : object.items()) {
    if (item.value().is_object()) {
      flatten(item.value(), prefix + item.key() + ".", assignments);
    } else {
      assignments.push_back({prefix + item.key(), value_of(item.value())});
    }
  }
}
}  // namespace

std::vector<Assignment> read_json(const nlohmann::json& settings) {
  std::vector<Assignment> assignments;
  if (settings.is_object()) flatten(settings, "", assignments);

  // Clients that were written for Copilot's server send these to any.
  std::erase_if(assignments, [](const Assignment& each) {
    return is_within(each.key, "editorInfo") || is_within(each.key, "editorPluginInfo") ||
           is_within(each.key, "nextEditSuggestions");
  });

  const auto is_ours = [](const Assignment& assignment) { return is_within(assignment.key, section); };
  if (!settings.contains(section) && std::ranges::none_of(assignments, is_ours)) return assignments;

  std::vector<Assignment> ours;
  for (const auto& [key, value] : assignments) {
    if (is_within(key, section) && key != section) ours.push_back({key.substr(section.size() + 1), value});
  }
  return ours;
}

void merge_changes(std::vector<Assignment>& assignments, const std::vector<Assignment>& changes) {
  std::erase_if(assignments, [&](const Assignment& old) {
    return std::ranges::any_of(changes, [&](const Assignment& change) { return is_within(old.key, change.key); });
  });
  assignments.insert(assignments.end(), changes.begin(), changes.end());
}
}  // namespace settings
