// Checks, stores and shows the value of one setting, by its type.
#include "lsp/settings/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "support/error.h"
#include "support/paths.h"

namespace lsp {
namespace {
using Texts = std::vector<std::string>;

std::optional<std::size_t> whole_number(std::string_view text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// A line break would let one pattern pass for two.
bool is_one_line(std::string_view text) { return text.find_first_of(std::string_view("\n\r\0", 3)) == text.npos; }

std::string describe(const WrittenValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return "'" + *text + "'";
  if (const auto* texts = std::get_if<Texts>(&value)) return fmt::format("{}", *texts);
  if (const auto* other = std::get_if<OtherValue>(&value)) return other->description;
  return "null";
}

std::string accepted(const NumberSetting& type) {
  return fmt::format("a whole number from {} to {}", type.least, type.most);
}
std::string accepted(const ChoiceSetting& type) { return fmt::format("one of {}", fmt::join(type.choices, ", ")); }
std::string accepted(const PathSetting& /*type*/) { return "a string"; }
std::string accepted(const PatternsSetting& /*type*/) { return "a list of one-line patterns, as in .gitignore"; }

// Each says whether it took the value. Flags give every value as text.
bool store(Settings& settings, const NumberSetting& type, const WrittenValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  const std::optional<std::size_t> number = whole_number(text != nullptr ? *text : describe(value));
  if (!number || *number < type.least || *number > type.most) return false;
  settings.*type.member = number;
  return true;
}

bool store(Settings& settings, const ChoiceSetting& type, const WrittenValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  const auto matches = [&](std::string_view choice) {
    if (!choice.ends_with('N')) return *text == choice;
    choice.remove_suffix(1);
    return text->starts_with(choice) && whole_number(text->substr(choice.size())).has_value();
  };
  if (text == nullptr || std::ranges::none_of(type.choices, matches)) return false;
  settings.*type.member = *text;
  return true;
}

bool store(Settings& settings, const PathSetting& type, const WrittenValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || !is_one_line(*text)) return false;
  if (!text->empty()) settings.*type.member = support::expand_home(*text).string();
  return true;
}

bool store(Settings& settings, const PatternsSetting& type, const WrittenValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return store(settings, type, Texts{*text});
  const auto* patterns = std::get_if<Texts>(&value);
  if (patterns == nullptr || !std::ranges::all_of(*patterns, is_one_line)) return false;
  std::ranges::copy(*patterns, std::back_inserter(settings.*type.member));
  return true;
}

template <class Value>
std::string show(const std::optional<Value>& value) {
  return value ? fmt::format("{}", *value) : "automatic";
}
std::string show(const Texts& texts) { return texts.empty() ? "none" : fmt::format("{}", fmt::join(texts, ", ")); }
}  // namespace

std::string accepted_values(const SettingRow& row) {
  return std::visit([](const auto& type) { return accepted(type); }, row.type);
}

void store_value(Settings& settings, const SettingRow& row, const WrittenValue& value, std::string_view origin) {
  if (std::visit([&](const auto& type) { return store(settings, type, value); }, row.type)) return;
  throw support::Error(fmt::format("the setting '{}' (from {}) cannot be {}", row.key, origin, describe(value)),
                       "set it to " + accepted_values(row));
}

std::string show_value(const Settings& settings, const SettingRow& row) {
  return std::visit([&](const auto& type) { return show(settings.*type.member); }, row.type);
}
}  // namespace lsp
