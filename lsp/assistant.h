// Keeps one editor's completer in step with its settings and the shared model, and tells the editor how things stand.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "completion/completer.h"
#include "lsp/model_host.h"
#include "lsp/notices.h"
#include "lsp/progress.h"
#include "lsp/workspace.h"

namespace lsp {
// Belongs to the event loop's thread, where its callbacks run too.
class Assistant {
 public:
  Assistant(ModelHost& host, Post loop, const Workspace& workspace, Notices& notices, Progress& progress);
  Assistant(Assistant&&) = delete;
  ~Assistant();

  // Reads the settings again, files included, and applies them and the workspace's folders.
  void configure();
  // Configures if that has not happened yet or the model has failed: the user may have mended it since.
  void retry_if_stuck();
  // For good: ends all work and says no more to the editor.
  void stop();

  // Null while there is no model. A new one starts with the documents that are open by then.
  [[nodiscard]] completion::Completer* completer() { return completer_.get(); }
  [[nodiscard]] const std::optional<std::string>& model_error() const { return host_.state().error; }

  // Needs a completer.
  void suggest(completion::Cursor cursor, std::stop_token cancelled,
               std::function<void(const completion::Answer&)> on_answer);

  // Waits for a look at the settings and the disk that is under way, but never for the model.
  void report_status(std::function<void(const Status::Result&)> report);

 private:
  void follow_model();
  void start_completer();
  void show_warming(const completion::Status& status);
  [[nodiscard]] Status::Result status() const;

  ModelHost& host_;
  Post loop_;
  const Workspace& workspace_;
  Notices& notices_;
  Progress& progress_;
  ModelHost::Subscription subscription_;

  std::optional<LoadedSettings> settings_;
  std::vector<std::filesystem::path> folders_;
  std::shared_ptr<completion::Completer> completer_;
  std::size_t completers_retired_ = 0;  // Tells what a former completer posted from what the present one did.
  bool model_error_shown_ = false;
  bool stopped_ = false;
  std::optional<engine::Stats> last_stats_;
  std::vector<std::function<void(const Status::Result&)>> waiting_for_status_;
};
}  // namespace lsp
