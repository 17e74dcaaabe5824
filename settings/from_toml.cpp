// Reads assignments from settings files and from flags, whose lists are TOML too.
#include <fmt/format.h>

#include "settings/assignment.h"
#include "settings/table.h"
#include "settings/toml_text.h"
#include "support/error.h"
#include "support/exclusion_key.h"

namespace settings {
namespace {
WrittenValue value_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return number->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* number = node.as_floating_point()) return number->get();
  const auto* array = node.as_array();
  if (array == nullptr) return OtherValue{node.is_table() ? "a table" : "a date or time"};

  std::vector<std::string> texts;
  for (const toml::node& element : *array) {
    if (!element.is_string()) return OtherValue{"a list that holds more than strings"};
    texts.push_back(element.as_string()->get());
  }
  return texts;
}

// No key has more than two parts, but an exclusion must be noticed wherever it was put.
void append_values(const toml::table& table, const std::string& prefix, std::vector<Assignment>& assignments) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table() && find_setting(key) == nullptr) {
      append_values(*node.as_table(), key + '.', assignments);
    } else {
      assignments.push_back({key, value_of(node)});
    }
  }
}
}  // namespace

std::vector<Assignment> read_toml_file(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::exists(path, error) && !error) return {};

  std::vector<Assignment> assignments;
  append_values(parse_settings_text(read_settings_text(path), path), "", assignments);
  return assignments;
}

bool may_hold_exclusions(const std::filesystem::path& path) {
  try {
    return support::may_name_exclusions(read_settings_text(path));
  } catch (const support::Error&) {
    return true;
  }
}

Assignment read_flag(std::string_view flag) {
  const std::size_t equals = flag.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw support::Error(fmt::format("the setting '{}' is not of the form key=value", flag),
                         "write it as in --set context.tokens=8192");
  }
  const std::string key(flag.substr(0, equals));
  const std::string value(flag.substr(equals + 1));
  // A pattern such as `[Bb]uild` is no list.
  if (!value.starts_with("[\"") && !value.starts_with("['") && value != "[]") return {key, value};
  try {
    return {key, value_of(*toml::parse("list = " + value).get("list"))};
  } catch (const toml::parse_error&) {
    throw support::Error(fmt::format("the list given for {} is malformed", key), R"(write it as in ["a", "b"])");
  }
}
}  // namespace settings
