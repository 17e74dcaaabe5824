// Which build of foretype a process runs, or would start.
#pragma once

#include <cstdint>
#include <string>

namespace server {
struct ProgramFile {
  // Call it early: once the file has been replaced, the system no longer tells its path.
  [[nodiscard]] static ProgramFile running();
  // What is at the same path now.
  [[nodiscard]] ProgramFile on_disk() const;

  [[nodiscard]] bool is_same_build(const ProgramFile& other) const {
    return version == other.version && written == other.written;
  }
  // Two installations never replace each other's servers in turn.
  [[nodiscard]] bool replaces(const ProgramFile& other) const;

  std::string path;
  std::string version;
  std::int64_t written = 0;  // In nanoseconds. 0 if there is no file.
};
}  // namespace server
