// The settings in force, gathered from files, the editor and flags.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "settings/assignment.h"
#include "support/os/environment.h"
#include "support/os/watched_files.h"

namespace settings {
// One member for each row of the table in table.cpp. A member is empty only where the default is found at run time.
struct Settings {
  std::optional<std::string> model;
  std::optional<std::size_t> threads;
  std::optional<std::size_t> context_tokens;
  std::vector<std::string> context_exclude;
  std::optional<bool> context_libraries;
  std::optional<std::size_t> completion_max_tokens;
  std::optional<std::string> completion_multiline;
  std::optional<std::string> completion_order;
  std::vector<std::string> completion_disabled_languages;
  std::vector<std::string> completion_disabled_paths;
  std::optional<bool> completion_in_comments;
  std::optional<double> completion_min_confidence;
  std::optional<std::string> completion_menu;
  std::optional<bool> next_edit_enabled;
  std::optional<std::string> next_edit_model;
  std::optional<std::string> chat_model;
  std::optional<std::string> chat_url;
  std::optional<std::string> chat_api_key;
  std::optional<bool> chat_thinking;
  std::optional<std::size_t> chat_context_tokens;
  std::optional<std::size_t> chat_max_tokens;
  std::optional<std::string> refactor_check;
  std::optional<std::size_t> refactor_check_seconds;
  std::optional<std::string> engine_draft;
  std::optional<std::string> engine_kv;
  std::optional<std::string> engine_device;
  std::optional<std::size_t> engine_vram_mib;
  std::optional<std::size_t> engine_gpu_layers;
  std::optional<std::size_t> engine_cpu_moe;
  std::optional<std::string> engine_mtp;
  std::optional<std::size_t> engine_cache_mib;
  std::optional<std::size_t> engine_disk_cache_mib;
  std::optional<std::string> engine_url;
  std::optional<std::string> engine_api_key;
  std::optional<std::size_t> engine_timeout_seconds;
  std::optional<std::size_t> server_idle_seconds;
  std::optional<std::size_t> server_exit_seconds;
  std::optional<std::string> server_api_key;
  std::vector<std::string> server_origins;
  std::optional<std::string> log_level;

  support::Environment environment;  // Of their owner. It says where models and saved state are kept.

  bool operator==(const Settings&) const = default;
};

// What each settings file said when it could last be read.
using FileContents = std::map<std::filesystem::path, std::vector<Assignment>>;

// In rising priority, after the defaults and the user's own config.toml.
struct SettingSources {
  std::optional<std::filesystem::path> repository;  // The folder that may hold a .foretype.toml.
  std::vector<Assignment> editor;
  std::vector<std::string> flags;  // Each is `key=value`.
  // Further folders of the workspace. Their .foretype.toml files count for `context.exclude` alone.
  std::vector<std::filesystem::path> other_repositories;
  FileContents earlier_files;  // From an earlier load. They stand in for files that have broken since.
  // The folder of the file in hand, or else the repository is taken. The .foretype.toml of each folder from `/` down to
  // it counts too, the nearest last.
  std::optional<std::filesystem::path> folder;
  support::Environment environment;
};

// For showing to people.
struct SettingInForce {
  std::string key;
  std::string value;
  std::string origin;  // "default", a file's path, a variable's name, "the editor" or "the command line".
};

struct LoadedSettings {
  Settings values;
  std::vector<SettingInForce> in_force;  // Every key, in the table's order.
  std::vector<std::string> warnings;     // Keys that have no effect.
  std::vector<std::string> errors;       // Values and files that were left out, each as "cause; hint".
  bool lost_exclusions = false;          // Then every file is excluded, and one of the errors says so.
  FileContents files;
  support::WatchedFiles sources;  // Every file that was looked for.
};

// The user's own config.toml, which need not exist. Throws support::Error.
[[nodiscard]] std::filesystem::path user_settings_file(const support::Environment& environment = {});

// Whether a change to this file can change the settings.
[[nodiscard]] bool is_settings_file(const std::filesystem::path& path);

// Never throws for bad input: what is wrong is reported and the rest applies. If exclusions were lost that way, every
// file is excluded.
[[nodiscard]] LoadedSettings load_settings(const SettingSources& sources);

// Throws support::Error for a flag that is not `key=value` or has a bad value, which is wrong usage. An unknown key
// passes, and `load_settings` warns of it.
void check_flags(const std::vector<std::string>& flags);
}  // namespace settings
