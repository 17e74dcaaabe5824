// Notices that files have changed, appeared or gone, without relying on file events.
#pragma once

#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "support/os/file_stamp.h"

namespace support {
// Links are followed. A folder changes when an entry is added, removed or renamed.
class WatchedFiles {
 public:
  // Call it before reading the file, so that a change during the read is noticed. The file need not exist.
  void add(const std::filesystem::path& path);
  // Costs one system call for each file. It may say true when nothing has changed, but never the reverse.
  [[nodiscard]] bool may_have_changed() const;

 private:
  std::vector<std::pair<std::filesystem::path, std::optional<FileStamp>>> stamps_;
  bool all_settled_ = true;
};
}  // namespace support
