// One setting as somebody wrote it, before it is checked: the form that TOML, JSON and flags have in common.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace settings {
// JSON's null.
struct Unset {};

// Of a type that no setting has.
struct OtherValue {
  std::string description;  // Such as "a table".
};

using WrittenValue = std::variant<Unset, bool, std::int64_t, double, std::string, std::vector<std::string>, OtherValue>;

struct Assignment {
  std::string key;  // Dotted.
  WrittenValue value;
};

// A missing file sets nothing. Throws support::Error for one that cannot be read or is not TOML.
[[nodiscard]] std::vector<Assignment> read_toml_file(const std::filesystem::path& path);

// For a file that could not be read as TOML: false only if its bytes show that it names no exclusion.
[[nodiscard]] bool may_hold_exclusions(const std::filesystem::path& path);

// `key=value`, where the value is plain text or a TOML list of strings. Throws support::Error.
[[nodiscard]] Assignment read_flag(std::string_view flag);

// Keys may be nested or dotted. If any stand under "foretype", the others belong to other programs.
[[nodiscard]] std::vector<Assignment> read_json(const nlohmann::json& settings);

// Each change replaces what `assignments` says about its key, or about the keys below it.
void merge_changes(std::vector<Assignment>& assignments, const std::vector<Assignment>& changes);
}  // namespace settings
