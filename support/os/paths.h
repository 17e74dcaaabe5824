// Where the program keeps its files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include "support/os/environment.h"

namespace support {
// None of these creates the folder. They throw Error if the user has no home folder.
[[nodiscard]] std::filesystem::path home_folder(const Environment& environment = {});
[[nodiscard]] std::filesystem::path config_folder(const Environment& environment = {});  // $XDG_CONFIG_HOME/foretype
[[nodiscard]] std::filesystem::path cache_folder(const Environment& environment = {});   // $XDG_CACHE_HOME/foretype

// Throws Error if there is no such user.
[[nodiscard]] std::filesystem::path home_folder_of(const std::string& user);

// Expands a leading `~/`, which no shell has done for a path from a settings file.
[[nodiscard]] std::filesystem::path expand_home(std::string_view path, const Environment& environment = {});

// Whether `path` lies inside `folder`, judged by their spelling alone.
[[nodiscard]] bool is_below(std::string_view path, std::string_view folder);

[[nodiscard]] bool may_write(const std::filesystem::path& path);
[[nodiscard]] bool may_execute(const std::filesystem::path& path);

// Creates the folder and its parents. Throws Error.
void create_folder(const std::filesystem::path& folder);
}  // namespace support
