// The table of settings: every key with its type, default and meaning.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lsp/settings/settings.h"

namespace lsp {
struct NumberSetting {
  std::optional<std::size_t> Settings::* member;
  std::size_t least;
  std::size_t most;
};

struct ChoiceSetting {
  std::optional<std::string> Settings::* member;
  std::vector<std::string_view> choices;  // A final `N` stands for any whole number.
};

// A leading `~/` is the home folder, and an empty string leaves it unset.
struct PathSetting {
  std::optional<std::string> Settings::* member;
};

// Each source adds to those before it.
struct PatternsSetting {
  std::vector<std::string> Settings::* member;
};

// What a repository's file, which anybody may have written, can do to a setting.
enum class RepositoryMay { nothing, narrow, set };

struct SettingRow {
  std::string_view key;
  std::variant<NumberSetting, ChoiceSetting, PathSetting, PatternsSetting> type;
  std::optional<std::string_view> default_value;  // Without one, the description says what happens.
  RepositoryMay repository_may;
  std::string_view description;
};

[[nodiscard]] std::span<const SettingRow> settings_table();

// Null for a key that is not in the table.
[[nodiscard]] const SettingRow* find_setting(std::string_view key);

// Why a key that is not in the table has no effect, and what may have been meant. `origin` is where it was written.
[[nodiscard]] std::string explain_unknown_key(std::string_view key, std::string_view origin);
}  // namespace lsp
