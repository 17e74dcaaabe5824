// A file that appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace support {
// Writes to a draft of its own beside the path, which is removed unless committed. Only the user may read the file.
// Every call throws Error on failure.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  // Waits for the disk, then replaces whatever was at the path.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::string draft_path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> draft_;
};
}  // namespace support
