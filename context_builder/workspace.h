// One editor's folders and open documents, and their index. It needs no model, and outlives any.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "context_builder/document.h"
#include "context_builder/history/edit_history.h"
#include "context_builder/repository.h"

namespace context_builder {
// Any thread may use it. Events are only noted, and the index catches up when somebody asks for it, so that an event
// loop never waits for masking or for the disk.
class Workspace {
 public:
  struct Event {
    enum class Kind { edited, closed, changed_on_disk, configured };
    Kind kind;
    std::vector<std::filesystem::path> paths;
  };
  using Listener = std::function<void(const Event&)>;
  using Subscription = std::list<Listener>::iterator;
  using Snapshot = std::map<std::filesystem::path, Document>;

  explicit Workspace(WorkspaceOptions options = {},
                     std::shared_ptr<SharedIndexes> indexes = std::make_shared<SharedIndexes>());

  // Folders and exclusions change together, so that no folder is ever read without its own exclusions.
  void configure(WorkspaceOptions options);
  void open(Document document);
  void change(const std::filesystem::path& path, SharedText text);
  void close(const std::filesystem::path& path);
  // Files or folders that were saved, created or deleted.
  void files_changed(std::vector<std::filesystem::path> paths);

  [[nodiscard]] std::optional<Document> document(const std::filesystem::path& path) const;
  // The open documents as they are now, for a job that takes a while.
  [[nodiscard]] Snapshot snapshot() const;

  struct Activity {
    Snapshot documents;
    std::vector<UserEdit> edits;  // Of those versions, the latest first. They have yet to pass the exclusion rule.
    bool was_interrupted = false;
  };
  // These three are those of EditHistory.
  [[nodiscard]] Activity activity() const;
  void expect_suggestion(std::string text);
  void expect_offer(std::string lines);

  // It knows of every earlier event. After `configure` or `release_index` it is another one, and the old one is no
  // longer kept up to date.
  [[nodiscard]] std::shared_ptr<Repository> index();
  // Frees its memory until it is next needed.
  void release_index();

  // The listener runs on the thread of the event, must be quick, and must not call the workspace.
  [[nodiscard]] Subscription subscribe(Listener listener);
  void unsubscribe(Subscription subscription);

 private:
  // The caller holds `mutex_`.
  void note_buffer(Event::Kind kind, const std::filesystem::path& path);
  void tell(const Event& event) const;

  const std::shared_ptr<SharedIndexes> indexes_;
  std::mutex catching_up_;

  mutable std::mutex mutex_;  // Guards what follows.
  WorkspaceOptions options_;
  Snapshot documents_;
  EditHistory history_;
  std::list<Listener> listeners_;
  std::shared_ptr<Repository> index_;
  std::vector<std::filesystem::path> editing_order_;  // Of the open documents, the latest last.
  // What `index_` has yet to hear of.
  std::vector<std::filesystem::path> changed_buffers_;
  std::set<std::filesystem::path> changed_files_;
};
}  // namespace context_builder
