#include "support/os/paths.h"

#include <pwd.h>
#include <unistd.h>

#include <system_error>

#include "support/error.h"
#include "support/os/environment.h"

namespace support {
namespace {
// The XDG specification says to ignore a relative path.
std::filesystem::path xdg_folder(const char* variable, const char* below_home, const Environment& environment) {
  const std::filesystem::path folder = environment.get(variable).value_or("");
  return (folder.is_absolute() ? folder : home_folder(environment) / below_home) / "foretype";
}
}  // namespace

std::filesystem::path home_folder(const Environment& environment) {
  if (const auto home = environment.get("HOME")) return *home;
  if (const passwd* user = ::getpwuid(::getuid())) return user->pw_dir;
  throw Error("this user has no home folder", "set HOME");
}

std::filesystem::path config_folder(const Environment& environment) {
  return xdg_folder("XDG_CONFIG_HOME", ".config", environment);
}

std::filesystem::path cache_folder(const Environment& environment) {
  return xdg_folder("XDG_CACHE_HOME", ".cache", environment);
}

std::filesystem::path expand_home(std::string_view path, const Environment& environment) {
  return path.starts_with("~/") ? home_folder(environment) / path.substr(2) : std::filesystem::path(path);
}

std::filesystem::path home_folder_of(const std::string& user) {
  std::string strings(16384, '\0');
  passwd entry{};
  passwd* found = nullptr;
  ::getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) throw Error("a path starts with ~" + user + ", and there is no such user", "fix that path");
  return entry.pw_dir;
}

bool is_below(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() && path.starts_with(folder) &&
         (folder.ends_with('/') || path[folder.size()] == '/');
}

bool may_write(const std::filesystem::path& path) { return ::access(path.c_str(), W_OK) == 0; }

bool may_execute(const std::filesystem::path& path) { return ::access(path.c_str(), X_OK) == 0; }

void create_folder(const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) {
    throw Error("cannot write " + folder.string() + ": " + failure.message(),
                "check the permissions and the free space there");
  }
}
}  // namespace support
