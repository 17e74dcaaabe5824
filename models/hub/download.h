// Fetches files so that they appear whole and checked, or not at all.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "engine/gguf/gguf.h"
#include "models/hub/progress.h"
#include "models/hub/repository.h"

namespace models {
struct Download {
  RemoteFile file;
  std::filesystem::path target;
};

// Whether the target has the published size and hash. Publishers replace files under the same name.
[[nodiscard]] bool is_done(const Download& download, const OnProgress& on_progress);

// What is left after earlier attempts.
[[nodiscard]] std::size_t bytes_to_fetch(const Download& download);
// Whether the path is the target, or holds what has arrived of it.
[[nodiscard]] bool belongs_to(const Download& download, const std::filesystem::path& path);

// Goes on from earlier attempts, also across a dropped connection. No target is touched until all have arrived, and an
// old one never stands beside a new one. The caller holds the folder's lock.
// Throws support::Error, and keeps what has arrived unless it is wrong.
void fetch(const Repository& repository, std::span<const Download> downloads, const OnProgress& on_progress);

// A small file, into memory, in one attempt. Throws support::Error, and whatever `on_progress` throws.
[[nodiscard]] std::string fetch_text(const Repository& repository, const RemoteFile& file,
                                     const OnProgress& on_progress);
// The start of a GGUF file, as far as its header goes. Throws support::Error.
[[nodiscard]] engine::GgufPrefix fetch_header(const Repository& repository, const RemoteFile& file,
                                              const OnProgress& on_progress);
}  // namespace models
