#include "server/daemon/program_file.h"

#include <chrono>
#include <filesystem>
#include "support/os/system.h"

namespace server {
namespace {
std::int64_t time_written(const char* path) {
  std::error_code gone;
  const std::filesystem::file_time_type time = std::filesystem::last_write_time(path, gone);
  return gone ? 0 : std::chrono::nanoseconds(std::chrono::file_clock::to_sys(time).time_since_epoch()).count();
}
}  // namespace

ProgramFile ProgramFile::running() {
  const std::filesystem::path self = support::own_program_link();
  return {std::filesystem::read_symlink(self), FORETYPE_VERSION, time_written(self.c_str())};
}

ProgramFile ProgramFile::on_disk() const { return {path, version, time_written(path.c_str())}; }

bool ProgramFile::replaces(const ProgramFile& other) const {
  if (written == 0) return false;
  if (path == other.path) return written != other.written;
  const int order = support::compare_versions(version, other.version);
  return order != 0 ? order > 0 : written > other.written;
}
}  // namespace server
