// The walk over a workspace's folders.
#include "context_builder/index/walk.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>

#include "context_builder/size_limits.h"
#include "support/os/file_stamp.h"

namespace context_builder {
namespace fs = std::filesystem;

namespace {
std::vector<fs::directory_entry> entries_of(const fs::path& folder, std::error_code& error) {
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error)) {
    entries.push_back(*next);
  }
  std::ranges::sort(entries, {}, [](const fs::directory_entry& entry) -> auto& { return entry.path().native(); });
  return entries;
}

void report_unread(Exclusion& exclusion, const fs::path& folder, Reason reason, ScanReport& report) {
  const std::string why = reason == Reason::undecided
                              ? exclusion.problem_in(folder)
                              : fmt::format("{}; change that, or open another folder", describe(reason));
  report.problems.push_back(fmt::format("nothing in {} is read: {}", folder.string(), why));
  if (!report.unread_folder) report.unread_folder = report.problems.back();
}
}  // namespace

Listing walk(Exclusion& exclusion, std::size_t max_files, const std::stop_token& stop, ScanReport& report) {
  std::deque<fs::path> folders;
  for (const Root& root : exclusion.roots()) {
    if (root.buffers_only) {
      report.problems.push_back(
          fmt::format("only open files are read in {}, which is no project's folder; open the project itself",
                      root.folder.string()));
    } else if (const std::optional<Reason> reason = exclusion.place_found(root.folder, true).excluded) {
      report_unread(exclusion, root.folder, *reason, report);
    } else {
      folders.push_back(root.folder);
    }
  }

  Listing listing;
  std::size_t bytes = 0;
  for (; !folders.empty() && !stop.stop_requested(); folders.pop_front()) {
    std::error_code error;
    const std::vector<fs::directory_entry> entries = entries_of(folders.front(), error);
    if (error) {
      report.problems.push_back(fmt::format("cannot read {}: {}; check that it exists and may be read",
                                            folders.front().string(), error.message()));
    }
    for (const fs::directory_entry& entry : entries) {
      const fs::path& path = entry.path();
      if (path.filename() == ".git") {
        listing.checkouts.push_back(folders.front());
        continue;
      }
      // A link within the workspace needs no following: its target is listed under its own name.
      if (entry.is_symlink(error)) continue;
      const bool is_folder = entry.is_directory(error);
      if (!is_folder && !entry.is_regular_file(error)) continue;
      if (is_folder && std::ranges::find(exclusion.roots(), path, &Root::folder) != exclusion.roots().end()) continue;

      Place place = exclusion.place_found(path, is_folder);
      if (place.excluded) {
        ++report.excluded;
        if (place.excluded == Reason::undecided) report_unread(exclusion, path, Reason::undecided, report);
        spdlog::log(place.excluded == Reason::minified ? spdlog::level::info : spdlog::level::debug,
                    "{} is left out: {}", place.path, describe(*place.excluded));
      } else if (is_folder) {
        folders.push_back(path);
      } else if (listing.files.size() < max_files && bytes < limits::indexed_bytes) {
        const std::size_t size = support::stamp_of(path).value_or(support::FileStamp{}).bytes;
        bytes += size > limits::file_bytes ? 0 : size;
        listing.files.push_back(std::move(place));
      } else {
        report.problems.push_back(
            fmt::format("the index is full at {} files and {} MiB, so it leaves out {}, the rest of that folder and {} "
                        "more folders; narrow the workspace with context.exclude",
                        listing.files.size(), bytes / limits::mib, place.path, folders.size() - 1));
        return listing;
      }
    }
  }
  return listing;
}
}  // namespace context_builder
