#include "support/os/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/error.h"

namespace support {
FileLock::FileLock(const std::filesystem::path& path, const std::function<void()>& on_wait)
    : descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ >= 0) {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
    if (errno == EWOULDBLOCK) on_wait();
    if (::flock(descriptor_, LOCK_EX) == 0) return;
  }
  const std::string reason = std::generic_category().message(errno);
  if (descriptor_ >= 0) ::close(descriptor_);
  throw Error("cannot lock " + path.string() + ": " + reason, "check the folder's permissions");
}

FileLock::~FileLock() { ::close(descriptor_); }
}  // namespace support
