#include "server/daemon/program_file.h"

#include <sys/stat.h>

#include <filesystem>
#include "support/os/system.h"

namespace server {
namespace {
std::int64_t time_written(const char* path) {
  struct stat status{};
  return ::stat(path, &status) == 0 ? status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec : 0;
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
