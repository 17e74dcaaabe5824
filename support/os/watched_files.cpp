#include "support/os/watched_files.h"

#include <algorithm>

namespace support {
namespace {
std::optional<FileStamp> stamp_of_target(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(stamp_in(status)) : std::nullopt;
}
}  // namespace

void WatchedFiles::add(const std::filesystem::path& path) {
  const std::optional<FileStamp> stamp = stamp_of_target(path);
  all_settled_ = all_settled_ && (!stamp || stamp->is_settled());
  stamps_.emplace_back(path, stamp);
}

bool WatchedFiles::may_have_changed() const {
  return !all_settled_ ||
         std::ranges::any_of(stamps_, [](const auto& entry) { return stamp_of_target(entry.first) != entry.second; });
}
}  // namespace support
