// A folder that only this user may enter. It is held open, so that nobody can swap it for another.
#pragma once

#include <filesystem>
#include <string>

#include "support/os/descriptor.h"

namespace support {
// Its methods throw Error.
class PrivateFolder {
 public:
  // Creates it if need be. `hint` is that of its errors.
  PrivateFolder(std::filesystem::path path, std::string hint);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool has(const char* name) const;
  void remove(const char* name) const;
  // Creates the file if need be.
  [[nodiscard]] Descriptor append_to(const char* name, bool starts_afresh = false) const;
  // Empty if another process holds it.
  [[nodiscard]] Descriptor try_lock(const char* name) const;
  // Short enough for a socket's address, however deep the folder lies.
  [[nodiscard]] std::string socket_path(const char* name) const;

 private:
  [[nodiscard]] Descriptor open_file(const char* name, int flags) const;
  [[noreturn]] void fail_at(const char* deed, const std::filesystem::path& path) const;

  std::filesystem::path path_;
  std::string hint_;
  Descriptor folder_;
};
}  // namespace support
