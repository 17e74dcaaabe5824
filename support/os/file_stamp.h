// Tells with one system call whether a file may have changed.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace support {
struct FileStamp {
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::int64_t changed_ns = 0;  // of the last change to contents or metadata, which no tool can set back

  bool operator==(const FileStamp&) const = default;

  // Files are dated by a coarse clock, so a further write within the same tick could leave this stamp as it is.
  [[nodiscard]] bool is_settled() const {
    const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(changed_ns);
    return std::chrono::abs(age) > std::chrono::milliseconds(20);
  }
};

[[nodiscard]] inline FileStamp stamp_in(const struct stat& status) {
  return {.inode = status.st_ino,
          .bytes = static_cast<std::uint64_t>(status.st_size),
          .changed_ns = status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

// Nothing unless it is a regular file: a link is not followed.
[[nodiscard]] inline std::optional<FileStamp> stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return stamp_in(status);
}
}  // namespace support
