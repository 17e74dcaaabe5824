// Keeps one editor's completer in step with its settings and the shared model, and tells the editor how things stand.
#include "lsp/assistant.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "settings/options.h"
#include "settings/values.h"
#include "support/os/process.h"

namespace lsp {
namespace {
using Topic = Notices::Topic;

std::size_t percentage(double share) { return static_cast<std::size_t>(100 * std::clamp(share, 0.0, 1.0)); }

Status::State state_of(const completion::Status& status) {
  using enum completion::Status::State;
  return status.state == ready     ? Status::State::ready
         : status.state == warming ? Status::State::warming
                                   : Status::State::error;
}

auto all_but_last(const Status::Result& status) {
  return std::tie(status.state, status.message, status.model, status.context_tokens, status.warm_tokens, status.device,
                  status.percent, status.gpu_unused, status.remote);
}
}  // namespace

Assistant::Assistant(host::ModelHost& host, support::Post loop, const Transport& transport, const Window& window,
                     Router& router, Notices& notices, Progress& progress)
    : host_(host),
      loop_(std::move(loop)),
      transport_(transport),
      window_(window),
      router_(router),
      notices_(notices),
      progress_(progress),
      subscription_(host.subscribe([this] { follow_model(); })),
      workspace_(std::make_shared<context_builder::Workspace>(context_builder::WorkspaceOptions(), host.indexes())) {}

Assistant::~Assistant() {
  host_.unsubscribe(subscription_);
  if (next_editor_) next_editor_->cancel();
  host_.discard(std::move(next_editor_));
  host_.discard(std::move(completer_));
  host_.discard(std::move(workspace_));
  host_.withdraw(this);
}

void Assistant::configure() {
  if (window_.capabilities.shows_status) notices_.leave_status_to_editor();
  const auto before = std::exchange(settings_, settings_of(window_, settings_));
  folder_options_.clear();
  notices_.set(Topic::setting_errors, settings_->errors);
  notices_.set(Topic::setting_warnings, settings_->warnings);

  workspace_->configure(settings::workspace_options(settings_->values, window_.folders));
  if (!before || before->values != settings_->values) {
    model_error_shown_ = false;
    remote_failure_.reset();
    if (completer_) completer_->set_options(settings::completion_options(settings_->values));
  }
  host_.request_settings({this, settings_->values, [this] { configure(); }});
  if (!before) wake();
}

void Assistant::follow_settings_files() {
  if (settings_ && !stopped_ && settings_->sources.may_have_changed()) configure();
  host_.reload_replaced_models();
}

void Assistant::retry_if_stuck() {
  if (!settings_ || (model().error && !host_.is_paused() && !host_.is_looking())) configure();
}

void Assistant::stop() {
  stopped_ = true;
  host_.withdraw(this);
  follow_model();
}

settings::Settings Assistant::settings() const {
  return settings_ ? settings_->values : settings_of(window_, std::nullopt).values;
}

std::shared_ptr<const completion::Options> Assistant::options_for(const std::filesystem::path& file) {
  const FolderOptions::Entry& folder = folder_options_.for_file(file, *settings_);
  notices_.set(Topic::folder_settings, folder.problems);
  return folder.options;
}

std::function<void(completion::Answer)> Assistant::await_answer(
    std::function<void(const completion::Answer&)> on_answer) {
  const auto use = std::make_shared<std::shared_ptr<void>>(host_.use());
  return support::on_thread<completion::Answer>(
      loop_, [this, use, on_answer = std::move(on_answer)](const completion::Answer& answer) {
        use->reset();
        if (answer.kind == completion::Answer::Kind::failed) notices_.set(Topic::completion, {answer.error});
        if (!answer.suggestion.text.empty()) workspace_->expect_suggestion(answer.suggestion.text);
        on_answer(answer);
        record_job(answer.kind == completion::Answer::Kind::done ? answer.stats : std::nullopt);
      });
}

void Assistant::rest_at(completion::Cursor cursor) {
  if (completer_) return completer_->rest_at(cursor, options_for(cursor.path));
  early_rest_ = std::move(cursor);
}

std::optional<completion::Options> Assistant::next_edit_options(const std::filesystem::path& file) {
  if (!settings_ || host_.is_paused()) return std::nullopt;
  const std::shared_ptr<const completion::Options> own = options_for(file);
  completion::Options options = own ? *own : settings::completion_options(settings_->values);
  return options.next_edits ? std::optional(std::move(options)) : std::nullopt;
}

void Assistant::find_next_edit(completion::next_edit::Request request, const std::stop_token& answered,
                               std::function<void(const std::optional<completion::next_edit::Offer>&)> on_answer) {
  using namespace completion::next_edit;
  const auto use = std::make_shared<std::shared_ptr<void>>(host_.use());
  host_.need_next_edits();
  const host::ModelState& state = host_.next_edit_state(this);
  next_editors_engine_ = state.engine.get();
  const bool is_own = &state != &model();
  if (is_own)
    notices_.set(Notices::Topic::next_edit,
                 state.error ? std::vector{"for next_edit.model, " + *state.error} : std::vector<std::string>());

  ModelSource source;
  if (completer_ || state.engine) {
    source = [engine = std::weak_ptr(state.engine), file_name = state.file.filename().string(),
              completer = std::weak_ptr(is_own ? nullptr : completer_)]() -> std::optional<Model> {
      const std::shared_ptr<completion::Completer> warmer = completer.lock();
      Model found{engine.lock(), warmer ? warmer->warm_pack() : engine::Prompt(), file_name};
      return found.engine ? std::optional(std::move(found)) : std::nullopt;
    };
  }
  const auto conclude = [this, use, answered, on_answer = std::move(on_answer)](const Answer& answer) {
    use->reset();
    if (!answer.error.empty()) notices_.set(Topic::next_edit, {answer.error});
    if (answer.stats) record_job(answer.stats);
    if (!answered.stop_requested()) on_answer(answer.offer);
  };
  next_editor().find(std::move(request), std::move(source), answered, support::on_thread<Answer>(loop_, conclude));
}

completion::next_edit::NextEditor& Assistant::next_editor() {
  if (!next_editor_) next_editor_ = std::make_shared<completion::next_edit::NextEditor>(workspace_);
  return *next_editor_;
}

void Assistant::record_job(const std::optional<engine::Stats>& stats) {
  if (stats) {
    last_stats_ = stats;
    remote_failure_.reset();
    announced_.reset();
  }
  announce_status();
}

void Assistant::report_status(std::function<void(const Status::Result&)> report) {
  const bool is_loading = !completer_ && !model().error && !host_.state(this).idle;
  if (is_loading || !host_.is_looking()) return report(status(completer_ ? completer_->status() : work_));
  after_model_change([this, report = std::move(report)] { report_status(report); });
}

WindowSummary Assistant::summary() const {
  return {window_.folders, status(completer_ ? completer_->status() : work_),
          settings_ ? settings_->in_force : std::vector<settings::SettingInForce>()};
}

void Assistant::follow_model() {
  const host::ModelState& model = host_.state(this);
  const bool is_serving = settings_ && !stopped_;
  if (next_editor_ && (!is_serving || (next_editors_engine_ != nullptr &&
                                       host_.next_edit_state(this).engine.get() != next_editors_engine_)))
    next_editor_->cancel();
  if (completer_ && (model.engine.get() != completers_engine_ || !is_serving)) {
    host_.discard(std::move(completer_));
    ++completers_retired_;
  }

  if (!is_serving || model.idle || model.paused) {
    progress_.show(std::nullopt);
    // Resting is meant to give memory back, and the index is the largest part after the model.
    host_.on_loader([workspace = workspace_] { workspace->release_index(); });
  } else if (model.error) {
    progress_.show(std::nullopt);
    // A file that is still being copied fails in a new way at each retry.
    if (!std::exchange(model_error_shown_, true)) notices_.set(Topic::model, {*model.error});
  } else if (!model.engine) {
    progress_.show(Activity{"Loading the model", model.file.filename().string(), percentage(model.share_loaded)});
  } else if (!completer_) {
    start_completer();
  }

  if (is_serving && !host_.is_looking()) warn_if_overruled();
  is_waking_ = model.idle || model.is_replaced || (is_waking_ && !completer_ && !model.error);
  announce_status();
  for (const auto& task : std::exchange(waiting_, {})) task();
}

void Assistant::start_completer() {
  model_error_shown_ = false;
  notices_.set(Topic::model, {});
  const auto on_status = [this, loop = loop_, retired = completers_retired_](const completion::Status& status) {
    loop([this, retired, status] {
      if (retired == completers_retired_) follow_work(status);
    });
  };
  work_ = {};
  completers_engine_ = host_.state(this).engine.get();
  completer_ = std::make_shared<completion::Completer>(host_.state(this).engine, workspace_,
                                                       settings::completion_options(settings_->values), on_status,
                                                       host_.projects());
  if (std::optional<completion::Cursor> cursor = std::exchange(early_rest_, std::nullopt)) rest_at(std::move(*cursor));
  progress_.show(std::nullopt);
}

void Assistant::warn_if_overruled() {
  if (settings_->values.engine_url) return notices_.set(Topic::overruled, {});
  const settings::Settings own = host::local_part(settings_->values);
  const settings::Settings& shared = host_.settings().value();
  std::vector<std::string> warnings;
  for (const settings::SettingRow* row : host::overruled(own, shared)) {
    warnings.push_back(
        fmt::format("the shared server runs with '{}' set to {}, so {} is not used; set the same everywhere, or start "
                    "this editor's server with --standalone",
                    row->key, settings::show_value(shared, *row), settings::show_value(own, *row)));
  }
  notices_.set(Topic::overruled, std::move(warnings));
}

void Assistant::follow_work(const completion::Status& work) {
  work_ = work;
  const bool is_news = work.warning && !settings_->lost_exclusions;
  notices_.set(Topic::unread_folder, is_news ? std::vector{*work.warning} : std::vector<std::string>());
  if (work.state == completion::Status::State::error) notices_.set(Topic::warming, {work.message});
  const Status::Result now = status(work);
  progress_.show(now.percent ? std::optional(Activity{"Warming the context", now.message, *now.percent})
                             : std::nullopt);
  announce_status();
}

// A GPU can fail in any job, so this also runs after each.
void Assistant::announce_status() {
  if (!settings_ || stopped_) return;
  const Status::Result now = status(work_);
  if (now.gpu_unused) notices_.set(Topic::gpu, {*now.gpu_unused});
  if (completer_) notices_.set(Topic::memory, host_.shortfalls(settings_->values));
  if (!window_.capabilities.shows_status || (announced_ && all_but_last(*announced_) == all_but_last(now))) return;
  announced_ = now;
  router_.notify<StatusChanged>(now);
}

Status::Result Assistant::status(const completion::Status& work) const {
  const host::ModelState& model = host_.state(this);
  Status::Result result{.message = "loading the model",
                        .remote = host_.remote(this),
                        .process_id = support::process_id(),
                        .log_file = transport_.log_file,
                        .last = last_stats_};
  if (!model.file.empty()) result.model = model.file.string();
  if (model.idle) {
    result.state = Status::State::idle;
    result.message = "the model was freed for lack of use, and the next request loads it";
  } else if (model.error) {
    result.state = model.paused ? Status::State::paused : Status::State::error;
    result.message = *model.error;
    result.error_kind = model.error_kind;
  } else if (!completer_) {
    result.percent = percentage(model.share_loaded);
  } else {
    const engine::ModelInfo& info = model.engine->info();
    result.device = info.back_end;
    result.gpu_unused = info.gpu_unused;
    if (work.state == completion::Status::State::warming) result.percent = work.percent();
    result.state = state_of(work);
    result.message = work.message;
    result.context_tokens = work.context_tokens;
    result.warm_tokens = work.warm_tokens;
    if (result.state == Status::State::ready && remote_failure_) {
      result.state = Status::State::error;
      result.message = *remote_failure_;
    }
    // A bad setting stops nothing, but it stays in sight.
    if (result.state == Status::State::ready && !settings_->errors.empty()) result.message = settings_->errors.front();
  }
  return result;
}
}  // namespace lsp
