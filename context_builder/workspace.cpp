#include "context_builder/workspace.h"

#include <utility>

namespace context_builder {
namespace fs = std::filesystem;

Workspace::Workspace(WorkspaceOptions options, std::shared_ptr<SharedIndexes> indexes)
    : indexes_(std::move(indexes)), options_(std::move(options)) {}

void Workspace::configure(WorkspaceOptions options) {
  const std::scoped_lock lock(mutex_);
  if (options == options_) return;
  options_ = std::move(options);
  index_.reset();
  tell({Event::Kind::configured});
}

void Workspace::open(Document document) {
  const std::scoped_lock lock(mutex_);
  const fs::path path = document.path;
  documents_[path] = std::move(document);
  history_.forget(path);
  note_buffer(Event::Kind::edited, path);
}

void Workspace::change(const fs::path& path, SharedText text) {
  const std::scoped_lock lock(mutex_);
  SharedText& current = documents_.try_emplace(path, Document{path}).first->second.text;
  if (current) history_.note(path, *current, *text);
  current = std::move(text);
  note_buffer(Event::Kind::edited, path);
}

void Workspace::close(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  documents_.erase(path);
  history_.forget(path);
  note_buffer(Event::Kind::closed, path);
}

void Workspace::files_changed(std::vector<fs::path> paths) {
  const std::scoped_lock lock(mutex_);
  if (index_) changed_files_.insert(paths.begin(), paths.end());
  tell({Event::Kind::changed_on_disk, std::move(paths)});
}

std::optional<Document> Workspace::document(const fs::path& path) const {
  const std::scoped_lock lock(mutex_);
  const auto found = documents_.find(path);
  return found == documents_.end() ? std::nullopt : std::optional(found->second);
}

Workspace::Snapshot Workspace::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return documents_;
}

Workspace::Activity Workspace::activity() const {
  const std::scoped_lock lock(mutex_);
  return {documents_, history_.edits(), history_.was_interrupted()};
}

void Workspace::expect_suggestion(std::string text) {
  const std::scoped_lock lock(mutex_);
  history_.expect_suggestion(std::move(text));
}

void Workspace::expect_offer(std::string lines) {
  const std::scoped_lock lock(mutex_);
  history_.expect_offer(std::move(lines));
}

std::shared_ptr<Repository> Workspace::index() {
  const std::scoped_lock one_at_a_time(catching_up_);
  std::unique_lock lock(mutex_);
  if (!index_) {
    index_ = indexes_->open(options_);
    changed_buffers_ = editing_order_;
    changed_files_.clear();
  }
  std::vector<Document> buffers;
  for (fs::path& path : std::exchange(changed_buffers_, {})) {
    const auto open = documents_.find(path);
    buffers.push_back(open != documents_.end() ? open->second : Document{std::move(path)});
  }
  const std::set<fs::path> files = std::exchange(changed_files_, {});
  std::shared_ptr<Repository> index = index_;
  lock.unlock();

  for (const Document& buffer : buffers)
    buffer.text ? index->update_buffer(buffer.path, buffer.text) : index->close_buffer(buffer.path);
  for (const fs::path& file : files) index->file_changed(file);
  return index;
}

void Workspace::release_index() {
  std::shared_ptr<Repository> freed_last;
  const std::scoped_lock lock(mutex_);
  freed_last.swap(index_);
}

Workspace::Subscription Workspace::subscribe(Listener listener) {
  const std::scoped_lock lock(mutex_);
  return listeners_.insert(listeners_.end(), std::move(listener));
}

void Workspace::unsubscribe(Subscription subscription) {
  const std::scoped_lock lock(mutex_);
  listeners_.erase(subscription);
}

void Workspace::note_buffer(Event::Kind kind, const fs::path& path) {
  const auto is_it = [&](const fs::path& other) { return other.native() == path.native(); };
  std::erase_if(editing_order_, is_it);
  std::erase_if(changed_buffers_, is_it);
  if (kind == Event::Kind::edited) editing_order_.push_back(path);
  if (index_) changed_buffers_.push_back(path);
  tell({kind, {path}});
}

void Workspace::tell(const Event& event) const {
  for (const Listener& listener : listeners_) listener(event);
}
}  // namespace context_builder
