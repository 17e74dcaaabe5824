// Fetches one file so that it appears whole and checked, or not at all.
#pragma once

#include <cstddef>
#include <filesystem>

#include "engine/hub/progress.h"
#include "engine/hub/repository.h"

namespace engine::hub {
struct Download {
  RemoteFile file;
  std::filesystem::path target;
};

// Whether the target has the published size and hash. Publishers replace files under the same name.
[[nodiscard]] bool is_done(const Download& download, const OnProgress& on_progress);

// What is left after earlier attempts.
[[nodiscard]] std::size_t bytes_to_fetch(const Download& download);

// Goes on from earlier attempts, also across a dropped connection. The caller holds the folder's lock.
// Throws support::Error, and keeps what has arrived unless it is wrong.
void fetch(const Repository& repository, const Download& download, const OnProgress& on_progress);
}  // namespace engine::hub
