// Keeps one editor's completer in step with its settings and the shared model, and tells the editor how things stand.
#include "lsp/assistant.h"

#include <algorithm>
#include <utility>

#include "lsp/settings/options.h"

namespace lsp {
namespace {
using Topic = Notices::Topic;

std::size_t percentage(double share) { return static_cast<std::size_t>(100 * std::clamp(share, 0.0, 1.0)); }

SettingSources sources_of(const Workspace& workspace) {
  SettingSources sources{.editor = workspace.editor_settings, .flags = workspace.flags};
  if (!workspace.folders.empty()) {
    sources.repository = workspace.folders.front();
    sources.other_repositories.assign(workspace.folders.begin() + 1, workspace.folders.end());
  }
  return sources;
}

Status::State state_of(const completion::Status& status) {
  using enum completion::Status::State;
  return status.state == ready     ? Status::State::ready
         : status.state == warming ? Status::State::warming
                                   : Status::State::error;
}
}  // namespace

Assistant::Assistant(ModelHost& host, Post loop, const Workspace& workspace, Notices& notices, Progress& progress)
    : host_(host),
      loop_(std::move(loop)),
      workspace_(workspace),
      notices_(notices),
      progress_(progress),
      subscription_(host.subscribe([this] { follow_model(); })) {}

Assistant::~Assistant() {
  host_.unsubscribe(subscription_);
  host_.discard(std::move(completer_));
}

void Assistant::configure() {
  const std::optional<LoadedSettings> before = std::exchange(settings_, load_settings(sources_of(workspace_)));
  apply_log_level(settings_->values);
  notices_.set(Topic::setting_errors, settings_->errors);
  notices_.set(Topic::setting_warnings, settings_->warnings);

  // Folders leave before the options change and join after, so that none is ever read without its own exclusions.
  const auto has_left = [&](const auto& folder) { return std::ranges::count(workspace_.folders, folder) == 0; };
  if (std::erase_if(folders_, has_left) > 0 && completer_) completer_->set_folders(folders_);
  if (!before || before->values != settings_->values) {
    model_error_shown_ = false;
    if (completer_) completer_->set_options(completion_options(settings_->values));
  }
  if (std::exchange(folders_, workspace_.folders) != workspace_.folders && completer_)
    completer_->set_folders(folders_);
  host_.configure(settings_->values);
}

void Assistant::retry_if_stuck() {
  if (!settings_ || (model_error() && !host_.is_looking())) configure();
}

void Assistant::stop() {
  stopped_ = true;
  follow_model();
}

void Assistant::suggest(completion::Cursor cursor, std::stop_token cancelled,
                        std::function<void(const completion::Answer&)> on_answer) {
  auto on_loop = [this, on_answer = std::move(on_answer)](const completion::Answer& answer) {
    if (answer.kind == completion::Answer::Kind::done && answer.stats) last_stats_ = answer.stats;
    if (answer.kind == completion::Answer::Kind::failed) notices_.set(Topic::completion, {answer.error});
    on_answer(answer);
  };
  completer_->suggest(std::move(cursor), std::move(cancelled), [loop = loop_, on_loop](completion::Answer answer) {
    loop([on_loop, answer = std::move(answer)] { on_loop(answer); });
  });
}

void Assistant::report_status(std::function<void(const Status::Result&)> report) {
  const bool is_loading = !completer_ && !model_error();
  if (is_loading || !host_.is_looking()) return report(status());
  waiting_for_status_.push_back(std::move(report));
}

// One engine never takes another's place directly: a spell of loading lies between them.
void Assistant::follow_model() {
  const ModelState& model = host_.state();
  const bool is_serving = settings_ && !stopped_;
  if (completer_ && (!model.engine || !is_serving)) {
    host_.discard(std::move(completer_));
    ++completers_retired_;
  }

  if (!is_serving) {
    progress_.show(std::nullopt);
  } else if (model.error) {
    progress_.show(std::nullopt);
    // A file that is still being copied fails in a new way at each retry.
    if (!std::exchange(model_error_shown_, true)) notices_.set(Topic::model, {*model.error});
  } else if (!model.engine) {
    progress_.show(Activity{"Loading the model", model.file.filename().string(), percentage(model.share_loaded)});
  } else if (!completer_) {
    start_completer();
  }

  for (auto& report : std::exchange(waiting_for_status_, {})) report_status(std::move(report));
}

void Assistant::start_completer() {
  model_error_shown_ = false;
  notices_.set(Topic::model, {});
  const auto on_status = [this, loop = loop_, retired = completers_retired_](const completion::Status& status) {
    loop([this, retired, status] {
      if (retired == completers_retired_) show_warming(status);
    });
  };
  completer_ = std::make_shared<completion::Completer>(host_.state().engine, folders_,
                                                       completion_options(settings_->values), on_status);
  for (completion::Document& document : workspace_.documents.snapshots()) completer_->open(std::move(document));
  progress_.show(std::nullopt);
}

void Assistant::show_warming(const completion::Status& status) {
  if (status.state == completion::Status::State::error) notices_.set(Topic::completion, {status.message});
  if (status.state != completion::Status::State::warming) return progress_.show(std::nullopt);
  const double share = static_cast<double>(status.warm_tokens) / std::max<double>(status.target_tokens, 1);
  progress_.show(Activity{"Warming the context", status.message, percentage(share)});
}

Status::Result Assistant::status() const {
  const ModelState& model = host_.state();
  Status::Result result{.message = "loading the model", .last = last_stats_};
  if (!model.file.empty()) result.model = model.file.string();
  if (model.error) {
    result.state = Status::State::error;
    result.message = *model.error;
  } else if (completer_) {
    const completion::Status work = completer_->status();
    result.state = state_of(work);
    result.message = work.message;
    result.context_tokens = work.context_tokens;
    result.warm_tokens = work.warm_tokens;
    // A bad setting stops nothing, but it stays in sight.
    if (result.state == Status::State::ready && !settings_->errors.empty()) result.message = settings_->errors.front();
  }
  return result;
}
}  // namespace lsp
