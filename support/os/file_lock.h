// A lock between processes, which the system releases if its holder dies.
#pragma once

#include <filesystem>
#include <functional>

namespace support {
class FileLock {
 public:
  // Creates the file and blocks until the lock is free, after calling `on_wait` if it is not. Throws Error.
  FileLock(const std::filesystem::path& path, const std::function<void()>& on_wait);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};
}  // namespace support
