// Notices that another branch was checked out, by reading each checkout's HEAD.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

namespace context_builder {
// Safe to use from several threads.
class Branches {
 public:
  // Watches the checkout that holds `folder`, if there is one.
  void watch(const std::filesystem::path& folder);
  // Reads the heads, and says whether one has changed since it was last read.
  bool refresh();
  // The same whenever the same branches are checked out.
  [[nodiscard]] std::uint64_t identity() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::filesystem::path, std::string> heads_;
};
}  // namespace context_builder
