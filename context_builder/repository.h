// The user's workspace, indexed: the one source of the text that a prompt holds besides the frame.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/focus.h"
#include "context_builder/pack.h"
#include "context_builder/scan_report.h"
#include "context_builder/workspace.h"

namespace context_builder {
class CurrentFiles;

// Every method may be called from any thread, also during a scan: queries then see what is indexed so far.
// It starts no lasting thread. For other folders or patterns, make a new one.
class Repository {
 public:
  // Reads no source file yet.
  explicit Repository(const Workspace& workspace);
  ~Repository();

  // Shares the index of the saved files with this one, and has buffers and events of its own.
  [[nodiscard]] std::unique_ptr<Repository> for_another_editor() const;

  // Canonical.
  [[nodiscard]] std::vector<std::filesystem::path> folders() const;

  // Brings the index up to date: seconds at first, so call it on a background thread, and again whenever
  // `needs_scan`. Later scans read only what changed. Failures are in the report, not thrown.
  ScanReport scan(const std::stop_token& stop = {});
  [[nodiscard]] bool needs_scan() const;
  [[nodiscard]] ScanReport report() const;

  // Events. Each costs microseconds, and none parses.
  void update_buffer(const std::filesystem::path& file, SharedText text);  // opened or edited
  void close_buffer(const std::filesystem::path& file);
  void file_changed(const std::filesystem::path& file);  // a file or folder was saved, created or deleted
  // Whether another branch is checked out than at the last call. It needs no file events and is cheap enough for every
  // request. After true, `review` the pack at once.
  [[nodiscard]] bool branch_switched();
  // Rises whenever `review` may have a new answer: on a file event, a branch switch, a scan that found a change.
  [[nodiscard]] std::uint64_t revision() const;

  // The exclusion rule. Cheap enough for every key: of a text that passed before, only the changed lines are read.
  [[nodiscard]] bool is_excluded(const std::filesystem::path& file, const SharedText& text);
  // How the prompt names a file.
  [[nodiscard]] std::string prompt_path(const std::filesystem::path& file) const;

  // Follows `update_buffer` and `working_set`. It never names an excluded file.
  [[nodiscard]] Focus focus();

  // Saved text only, and the same for the same tree, focus and budget once a scan is complete. Tens of milliseconds or
  // more: call it while idle.
  [[nodiscard]] Pack pack(const Budget& budget, const Focus& focus);
  // Likewise, the main files in the order of their paths, each with its main names, one a line.
  [[nodiscard]] Pack overview(const Budget& budget);
  // Looks at the disk itself (microseconds a piece), so it is right even before the next scan.
  [[nodiscard]] Staleness review(const Pack& pack);
  // What the cursor needs and `in_use` lacks, the most useful first. Empty in an excluded or too large file.
  [[nodiscard]] std::vector<Snippet> working_set(const Cursor& cursor, const Budget& budget, const Pack& in_use);

  // For questions: what there is to search and to cite at this moment, unsaved text included.
  [[nodiscard]] CurrentFiles current_files();

  // For benchmarks, which must hide a line from the index too: takes `text` for the saved text of `file`, until it
  // is called with none. The index is up to date on return.
  void pretend_saved(const std::filesystem::path& file, std::optional<std::string> text);

 private:
  struct Disk;
  struct State;

  explicit Repository(std::shared_ptr<Disk> disk);

  std::unique_ptr<State> state_;
};
}  // namespace context_builder
