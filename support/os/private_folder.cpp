#include "support/os/private_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/error.h"
#include "support/os/system.h"

namespace support {
PrivateFolder::PrivateFolder(std::filesystem::path path, std::string hint)
    : path_(std::move(path)), hint_(std::move(hint)) {
  if (::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) fail_at("create", path_);
  folder_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!folder_ || ::fstat(folder_.get(), &status) != 0) fail_at("open the folder", path_);
  if (status.st_uid != ::geteuid()) throw Error(path_.string() + " belongs to another user", hint_);
  if ((status.st_mode & 0777) != 0700 && ::fchmod(folder_.get(), 0700) != 0) fail_at("protect", path_);
}

bool PrivateFolder::has(const char* name) const { return ::faccessat(folder_.get(), name, F_OK, 0) == 0; }

void PrivateFolder::remove(const char* name) const { ::unlinkat(folder_.get(), name, 0); }

Descriptor PrivateFolder::append_to(const char* name, bool starts_afresh) const {
  return open_file(name, O_WRONLY | O_APPEND | (starts_afresh ? O_TRUNC : 0));
}

Descriptor PrivateFolder::try_lock(const char* name) const {
  Descriptor file = open_file(name, O_RDWR);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) fail_at("lock", path_ / name);
  return Descriptor();
}

std::string PrivateFolder::socket_path(const char* name) const {
  const std::string path = path_ / name;
  return path.size() < sizeof(sockaddr_un::sun_path) ? path : path_through(folder_.get(), name);
}

Descriptor PrivateFolder::open_file(const char* name, int flags) const {
  Descriptor file(::openat(folder_.get(), name, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) fail_at("write", path_ / name);
  return file;
}

void PrivateFolder::fail_at(const char* deed, const std::filesystem::path& path) const {
  const std::string reason = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {} {}: {}", deed, path.string(), reason), hint_);
}
}  // namespace support
