// Reads the files that exclusion rules come from, and remembers enough to tell when they change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "context_builder/size_limits.h"
#include "support/os/watched_files.h"

namespace context_builder {
class RuleReader {
 public:
  // Nothing if there is no such file. Throws support::Error if it cannot be read whole, since it might name anything.
  [[nodiscard]] std::optional<std::string> bytes_of(const std::filesystem::path& file,
                                                    std::size_t most_bytes = limits::file_bytes);
  // The same for a text in UTF-8 or UTF-16. It is given as UTF-8 without a byte order mark, and is added to the digest.
  [[nodiscard]] std::optional<std::string> text_of(const std::filesystem::path& file);

  void watch(const std::filesystem::path& path) { watched_.add(path); }
  void add_to_digest(std::string_view bytes);

  [[nodiscard]] bool may_have_changed() const { return watched_.may_have_changed(); }
  // Equal digests mean equal rules, even if the files were written again.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

 private:
  support::WatchedFiles watched_;
  std::uint64_t digest_ = 0;
};

// False only if it is certain that nothing has this name. A link that leads nowhere counts as there.
[[nodiscard]] bool may_exist(const std::filesystem::path& path);
}  // namespace context_builder
