#include "settings/toml_text.h"

#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "support/error.h"

namespace settings {
namespace {
// Also bounds the nesting of tables, over which toml++ recurses.
constexpr std::uintmax_t max_file_bytes = 32 << 10;
}  // namespace

std::string read_settings_text(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);  // Fails for a folder, a pipe or a device.
  if (!error && bytes > max_file_bytes) {
    throw support::Error(fmt::format("{} is over the limit of {} KiB", path.string(), max_file_bytes >> 10),
                         "shorten it, moving long lists of patterns to an ignore file");
  }
  std::ifstream file;
  if (!error) file.open(path, std::ios::binary);
  if (!file.is_open()) throw support::Error("cannot read " + path.string(), "make it a file that you may read");
  return {std::istreambuf_iterator<char>(file), {}};
}

toml::table parse_settings_text(std::string_view text, const std::filesystem::path& path) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw support::Error(fmt::format("{}:{}:{} is not valid TOML ({})", path.string(), error.source().begin.line,
                                     error.source().begin.column, error.description()),
                         "fix that line, and save the file as UTF-8");
  }
}
}  // namespace settings
