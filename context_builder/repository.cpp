// Wires the exclusion rule, the index, the buffers and the choosers together, and decides when a scan is due.
#include "context_builder/repository.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "context_builder/choose/packer.h"
#include "context_builder/choose/working_set.h"
#include "context_builder/index/branches.h"
#include "context_builder/index/buffers.h"
#include "context_builder/index/index.h"
#include "context_builder/index/walk.h"
#include "context_builder/size_limits.h"

namespace context_builder {
struct Repository::State {
  explicit State(const Workspace& workspace) : max_files(workspace.max_files), exclusion(workspace) {}

  // After a branch switch any file may differ, ignore files too.
  void follow_branches() {
    if (!branches.refresh()) return;
    exclusion.forget();
    switch_is_untold = true;
    scan_is_due = true;
    ++revision;
  }

  // The caller holds `scan_mutex`.
  ScanReport update_index(const std::stop_token& stop) {
    ScanReport found;
    const Listing listing = walk(exclusion, max_files, stop, found);
    if (stop.stop_requested()) return found;
    for (const std::filesystem::path& checkout : listing.checkouts) branches.watch(checkout);
    if (index.update(listing.files, stop, found)) ++revision;
    found.complete = !stop.stop_requested();
    return found;
  }

  const std::size_t max_files;
  Exclusion exclusion;
  SavedFiles saved{exclusion};
  Buffers buffers{exclusion};
  Index index{saved};
  Branches branches;

  std::atomic<bool> scan_is_due = true;
  std::atomic<bool> switch_is_untold = false;
  std::atomic<std::uint64_t> revision = 0;
  std::mutex scan_mutex;
  std::mutex report_mutex;
  ScanReport report;
};

Repository::Repository(const Workspace& workspace) : state_(std::make_unique<State>(workspace)) {
  for (const Root& root : state_->exclusion.roots()) state_->branches.watch(root.folder);
}

Repository::~Repository() = default;

ScanReport Repository::scan(const std::stop_token& stop) {
  const std::scoped_lock scanning(state_->scan_mutex);
  state_->follow_branches();
  // A scan that no event asked for trusts nothing that events would have told.
  if (!state_->scan_is_due.exchange(false)) state_->exclusion.forget();
  ScanReport found;
  try {
    found = state_->update_index(stop);
    parse_ahead(*state_->index.graph(), state_->saved, focus(), limits::parsed_ahead_bytes, stop);
  } catch (const std::exception& error) {
    found.complete = false;
    found.problems.push_back(std::string("indexing failed partway: ") + error.what() + "; restart to try again");
  }
  if (stop.stop_requested()) state_->scan_is_due = true;

  const std::scoped_lock lock(state_->report_mutex);
  for (const std::string& problem : found.problems) {
    if (std::ranges::count(state_->report.problems, problem) == 0) spdlog::warn("{}", problem);
  }
  return state_->report = std::move(found);
}

bool Repository::needs_scan() const { return state_->scan_is_due; }

ScanReport Repository::report() const {
  const std::scoped_lock lock(state_->report_mutex);
  return state_->report;
}

void Repository::update_buffer(const std::filesystem::path& file, SharedText text) {
  state_->buffers.update(file, std::move(text));
}

void Repository::close_buffer(const std::filesystem::path& file) { state_->buffers.close(file); }

void Repository::file_changed(const std::filesystem::path& file) {
  const Place place = state_->exclusion.place_anew(file);
  state_->saved.doubt(place.file);
  if (is_ignore_file(file)) {
    state_->exclusion.forget();
  } else if (place.excluded && place.excluded != Reason::link && !state_->index.graph()->find_file(file.native())) {
    return;  // a build writes thousands of these
  }
  state_->scan_is_due = true;
  ++state_->revision;
}

bool Repository::branch_switched() {
  state_->follow_branches();
  return state_->switch_is_untold.exchange(false);
}

std::uint64_t Repository::revision() const { return state_->revision; }

bool Repository::is_excluded(const std::filesystem::path& file, const SharedText& text) {
  return state_->buffers.is_excluded(file, text);
}

std::string Repository::prompt_path(const std::filesystem::path& file) const {
  return state_->exclusion.place(file).path;
}

Focus Repository::focus() {
  Focus focus;
  for (const Buffers::Recent& recent : state_->buffers.recent()) {
    const std::filesystem::path& file = recent.place.file;
    const bool is_allowed = recent.is_open ? recent.text != nullptr : state_->saved.current(file) != nullptr;
    if (is_allowed && file.is_absolute() && std::ranges::count(focus.files, file) == 0) focus.files.push_back(file);
  }
  return focus;
}

Pack Repository::pack(const Budget& budget, const Focus& focus) {
  state_->follow_branches();
  // Taken first: a switch while the files are read must make the pack look old, not new.
  const std::uint64_t branch = state_->branches.identity();
  return {choose_pieces(*state_->index.graph(), state_->saved, focus, budget), branch};
}

Staleness Repository::review(const Pack& pack) {
  state_->follow_branches();
  return review_pack(pack, state_->saved, state_->branches.identity());
}

std::vector<Snippet> Repository::working_set(const Cursor& cursor, const Budget& budget, const Pack& in_use) {
  if (budget.tokens == 0 || cursor.text->size() > limits::file_bytes || is_excluded(cursor.file, cursor.text))
    return {};
  state_->buffers.visit(cursor.file);
  return choose_working_set(*state_->index.graph(), state_->saved, state_->buffers,
                            state_->exclusion.place(cursor.file), cursor, budget, in_use);
}

void Repository::pretend_saved(const std::filesystem::path& file, std::optional<std::string> text) {
  const std::scoped_lock scanning(state_->scan_mutex);
  state_->saved.pretend(state_->exclusion.place(file).file, std::move(text));
  state_->update_index({});
}
}  // namespace context_builder
