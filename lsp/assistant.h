// Keeps one editor's workspace and completer in step with its settings and the shared model, and tells the editor how
// things stand.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "completion/next_edit/next_editor.h"
#include "completion/suggest/completer.h"
#include "host/model_host.h"
#include "lsp/connection.h"
#include "lsp/notices.h"
#include "lsp/progress.h"
#include "lsp/window.h"
#include "lsp/window_settings.h"
#include "lsp/window_summary.h"

namespace lsp {
// Belongs to the event loop's thread, where its callbacks run too.
class Assistant {
 public:
  Assistant(host::ModelHost& host, support::Post loop, const Transport& transport, const Window& window, Router& router,
            Notices& notices, Progress& progress);
  Assistant(Assistant&&) = delete;
  ~Assistant();

  // Reads the settings again, files included, and applies them and the workspace's folders.
  void configure();
  // The same, but not for the first time: changes that come before `initialized` are applied together.
  void reconfigure() {
    if (settings_ && !stopped_) configure();
  }
  // Configures if a settings file has changed. Call it before each request, since not every editor tells of that.
  void follow_settings_files();
  // Configures if that has not happened yet or the model has failed: the user may have fixed it since.
  void retry_if_stuck();
  // For good: ends all work and says no more to the editor.
  void stop();

  // Counts as a use of the model, and so loads one that is idle.
  void wake() { static_cast<void>(host_.use()); }
  // Whether the model is on its way back to an editor that had it. Nobody expects that gap, so a request waits.
  [[nodiscard]] bool is_waking() const { return is_waking_; }

  // Runs the task once, at the next change of the model's state.
  void after_model_change(std::function<void()> task) { waiting_.push_back(std::move(task)); }

  [[nodiscard]] context_builder::Workspace& workspace() { return *workspace_; }
  // Null while there is no model.
  [[nodiscard]] completion::Completer* completer() { return completer_.get(); }
  [[nodiscard]] const host::ModelState& model() const { return host_.state(this); }

  // Before `configure`, they are read for the occasion.
  [[nodiscard]] settings::Settings settings() const;
  // Drops the tasks that come up once the connection has gone.
  [[nodiscard]] const support::Post& loop() const { return loop_; }

  // Null unless the file's folder has settings of its own. There must be a completer.
  [[nodiscard]] std::shared_ptr<const completion::Options> options_for(const std::filesystem::path& file);
  // Keeps the model loaded until the result is called, on any thread. That has `on_answer` run on the loop.
  [[nodiscard]] std::function<void(completion::Answer)> await_answer(
      std::function<void(const completion::Answer&)> on_answer);
  // It is no use of the model, so an idle one stays idle. A model that is loading hears of the latest rest afterwards.
  void rest_at(completion::Cursor cursor);
  // Nothing if next edits are off for this file, or foretype is paused.
  [[nodiscard]] std::optional<completion::Options> next_edit_options(const std::filesystem::path& file);
  // With whatever model is loaded for the purpose. `on_answer` runs on the loop, unless the request is `answered`.
  void find_next_edit(completion::next_edit::Request request, const std::stop_token& answered,
                      std::function<void(const std::optional<completion::next_edit::Offer>&)> on_answer);
  [[nodiscard]] completion::next_edit::NextEditor& next_editor();

  // Call it when a job ends, with its figures if it has finished.
  void record_job(const std::optional<engine::Stats>& stats);

  // The status shows it until a job finishes.
  void record_remote_failure(std::string error) { remote_failure_ = std::move(error); }

  // Waits for a look at the settings and the disk that is under way, but never for the model.
  void report_status(std::function<void(const Status::Result&)> report);
  // Waits for nothing, and changes nothing.
  [[nodiscard]] WindowSummary summary() const;

 private:
  void follow_model();
  void start_completer();
  void warn_if_overruled();
  void follow_work(const completion::Status& work);
  void announce_status();
  [[nodiscard]] Status::Result status(const completion::Status& work) const;

  host::ModelHost& host_;
  support::Post loop_;
  const Transport& transport_;
  const Window& window_;
  Router& router_;
  Notices& notices_;
  Progress& progress_;
  host::ModelHost::Subscription subscription_;

  std::optional<settings::LoadedSettings> settings_;
  FolderOptions folder_options_{window_};
  std::shared_ptr<context_builder::Workspace> workspace_;
  std::shared_ptr<completion::Completer> completer_;
  std::shared_ptr<completion::next_edit::NextEditor> next_editor_;  // Made at its first use.
  const engine::Engine* next_editors_engine_ = nullptr;
  const engine::Engine* completers_engine_ = nullptr;
  std::size_t completers_retired_ = 0;  // Tells what a former completer posted from what the present one did.
  bool model_error_shown_ = false;
  bool stopped_ = false;
  bool is_waking_ = transport_.has_come_back;
  std::optional<completion::Cursor> early_rest_;
  completion::Status work_;  // As the completer last told it.
  std::optional<engine::Stats> last_stats_;
  std::optional<std::string> remote_failure_;
  std::optional<Status::Result> announced_;  // Nothing if `last_stats_` has changed since.
  std::vector<std::function<void()>> waiting_;
};
}  // namespace lsp
