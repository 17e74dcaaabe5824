// The only reader of the workspace's files: what it gives is current, clean, masked and not excluded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>

#include "context_builder/exclusion/exclusion.h"
#include "context_builder/syntax/source.h"
#include "support/os/file_stamp.h"

namespace context_builder {
// Safe to use from several threads.
class SavedFiles {
 public:
  explicit SavedFiles(Exclusion& exclusion) : exclusion_(exclusion) {}

  // The text of a place that may be read, or why it is left out. Nothing is kept.
  [[nodiscard]] std::variant<std::string, Reason> read(const Place& place) const;
  // Two equal stamps mean the same text. A file that is gone, just written or pretended has none.
  [[nodiscard]] std::optional<support::FileStamp> stamp(const std::filesystem::path& file) const;

  // Null if the file is gone, excluded or not to be read. Lately used files are kept, with their outlines.
  [[nodiscard]] SharedSource current(const std::filesystem::path& file);

  // Of the text that `current` last gave, unless the file has been doubted since.
  [[nodiscard]] std::optional<std::uint64_t> last_fingerprint(const std::filesystem::path& canonical_file) const;
  void doubt(const std::filesystem::path& canonical_file);

  void pretend(const std::filesystem::path& canonical_file, std::optional<std::string> text);

 private:
  struct Kept {
    SharedSource source;
    std::optional<support::FileStamp> stamp;
    std::uint64_t last_use = 0;
  };

  void keep(const std::filesystem::path& file, Kept kept);

  Exclusion& exclusion_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::string> pretended_;
  std::unordered_map<std::string, Kept> kept_;
  std::size_t kept_bytes_ = 0;
  std::uint64_t uses_ = 0;
};
}  // namespace context_builder
