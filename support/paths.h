// Where the program keeps its files, and how it replaces one safely.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace support {
// Nothing if the variable is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

// None of these creates the folder. They throw Error if the user has no home folder.
[[nodiscard]] std::filesystem::path home_folder();
[[nodiscard]] std::filesystem::path config_folder();  // $XDG_CONFIG_HOME/foretype
[[nodiscard]] std::filesystem::path cache_folder();   // $XDG_CACHE_HOME/foretype

// Expands a leading `~/`, which no shell has done for a path from a settings file.
[[nodiscard]] std::filesystem::path expand_home(std::string_view path);

// Creates the folder and its parents. Throws Error.
void create_folder(const std::filesystem::path& folder);

// Writes the parts one after another. Readers see the old file or the whole new one, however many write at once. The
// folder is created if need be, and only the user may read the file. Throws Error.
void write_file_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
inline void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  write_file_atomically(path, {contents});
}
}  // namespace support
