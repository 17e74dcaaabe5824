#include "lsp/chat/jobs.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "completion/chat/chat.h"
#include "settings/options.h"

namespace lsp {
namespace {
constexpr std::size_t most_jobs = 16;

std::string explain(const std::exception& error) {
  if (dynamic_cast<const support::Error*>(&error) != nullptr) return error.what();
  return std::string("the job failed (") + error.what() + "); this is a fault in foretype, so please report it";
}
}  // namespace

std::function<void(std::size_t, std::size_t)> ChatWorkbench::on_reading() const {
  return [show = show_progress](std::size_t warm, std::size_t total) {
    show(warm >= total ? "writing" : "read " + std::to_string(warm) + " of " + std::to_string(total) + " tokens", 0);
  };
}

// Other threads hold it only weakly.
struct ChatJobs::Job {
  Job(std::shared_ptr<UntypedReply> request, ChatTask given, Router& router)
      : reply(std::move(request)), task(std::move(given)), progress(router) {}

  void show(std::string message, std::size_t percentage) {
    progress.show(Activity{task.title, std::move(message), percentage, true});
  }

  std::shared_ptr<UntypedReply> reply;
  ChatTask task;
  std::stop_token answered = reply->stop_token();
  Progress progress;
  std::optional<std::stop_callback<std::function<void()>>> on_answered;
  std::shared_ptr<void> use;
  const engine::Engine* engine = nullptr;  // Once it runs.
  std::shared_ptr<std::jthread> thread;
};

ChatJobs::ChatJobs(host::ModelHost& host, Router& router, const Window& window, Assistant& assistant)
    : host_(host),
      router_(router),
      window_(window),
      assistant_(assistant),
      subscription_(host.subscribe([this] { follow_model(); })) {}

ChatJobs::~ChatJobs() {
  host_.unsubscribe(subscription_);
  retire_answered();
  host_.discard(std::move(chat_));
}

void ChatJobs::start(std::shared_ptr<UntypedReply> reply, ChatTask task) {
  assistant_.follow_settings_files();
  retire_answered();
  if (jobs_.size() >= most_jobs) {
    throw support::Error(std::to_string(most_jobs) + " refactors and questions are under way", "wait, or cancel some");
  }
  std::shared_ptr<void> use = host_.use();
  Job& job = *jobs_.emplace_back(std::make_shared<Job>(std::move(reply), std::move(task), router_));
  job.use = std::move(use);
  job.on_answered.emplace(job.answered, [this] { assistant_.loop()([this] { retire_answered(); }); });
  if (window_.capabilities.shows_progress && !window_.capabilities.shows_status) job.progress.enable();

  // The user may have fixed a model since it failed, or fetched one that can chat.
  const bool has_failed = std::exchange(lacked_chat_model_, false) || host_.chat_state(&assistant_).error;
  has_failed ? assistant_.configure() : assistant_.retry_if_stuck();
  host_.need_chat(&assistant_);
  follow_model();
}

void ChatJobs::document_closed(const std::filesystem::path& document) {
  for (const std::shared_ptr<Job>& job : jobs_) {
    if (job->task.document != document) continue;
    std::move(*job->reply).fail(ErrorCode::request_failed, "the document was closed; open it and ask again");
  }
}

void ChatJobs::cancel_by_progress(const std::string& token) {
  for (const std::shared_ptr<Job>& job : jobs_) {
    if (!job->progress.has_token(token)) continue;
    std::move(*job->reply).fail(ErrorCode::request_cancelled, "the request was cancelled");
  }
}

void ChatJobs::follow_model() {
  const host::ModelState& model = host_.chat_state(&assistant_);
  for (const std::shared_ptr<Job>& job : jobs_) {
    if (job->answered.stop_requested()) continue;
    if (job->engine != nullptr) {
      if (job->engine != model.engine.get())
        fail(*job, model.error.value_or("the model was changed meanwhile; ask again"), model.error_kind);
    } else if (host_.is_looking() || (!model.error && !model.engine)) {
      job->show("loading the model", 0);
    } else if (model.error) {
      fail(*job, *model.error, model.error_kind);
    } else {
      try {
        run(job);
      } catch (const std::exception& error) {
        fail(*job, explain(error), support::kind_of(error));
      }
    }
  }
  retire_answered();
  if (chat_ && &chat_->engine() != model.engine.get()) host_.discard(std::move(chat_));
}

void ChatJobs::run(const std::shared_ptr<Job>& job) {
  job->show("gathering the context", 0);
  const std::shared_ptr<context_builder::Repository> repository = assistant_.workspace().index();
  if (!chat_ || &chat_->repository() != repository.get() ||
      &chat_->engine() != host_.chat_state(&assistant_).engine.get()) {
    host_.discard(std::move(chat_));
    chat_ = std::make_shared<completion::Chat>(host_.chat_state(&assistant_).engine, repository);
  }
  chat_->set_options(settings::chat_options(assistant_.settings()));

  const auto with_job = [this, loop = assistant_.loop(), weak = std::weak_ptr(job)](std::function<void(Job&)> step) {
    loop([this, weak, step = std::move(step)] {
      const std::shared_ptr<Job> job = weak.lock();
      if (!job || job->answered.stop_requested()) return;
      try {
        step(*job);
      } catch (const std::exception& error) {
        fail(*job, explain(error));
      }
    });
  };
  const ChatWorkbench bench{
      .chat = *chat_,
      .documents = assistant_.workspace().snapshot(),
      .check = settings::check_options(assistant_.settings()),
      .cancelled = job->answered,
      .loop = [with_job](const std::function<void()>& task) { with_job([task](Job& /*job*/) { task(); }); },
      .show_progress = [with_job](
                           const std::string& message,
                           std::size_t percentage) { with_job([=](Job& job) { job.show(message, percentage); }); }};

  job->engine = &chat_->engine();
  job->thread = std::make_shared<std::jthread>([this, with_job, bench, kept = chat_, work = std::move(job->task.work)] {
    try {
      const std::optional<ChatTask::Done> done = work(bench);
      if (!done) throw support::Error("the model was stopped", "ask again");
      with_job([this, done](Job& job) {
        job.progress.show(std::nullopt);
        assistant_.record_job(done->stats);
        done->answer();
      });
    } catch (const completion::EngineFailed& error) {
      with_job([this, message = explain(error)](Job& job) {
        if (job.engine->info().remote) assistant_.record_remote_failure(message);
        fail(job, message);
      });
    } catch (const std::exception& error) {
      with_job(
          [this, message = explain(error), kind = support::kind_of(error)](Job& job) { fail(job, message, kind); });
    }
  });
}

void ChatJobs::fail(Job& job, const std::string& error, support::ErrorKind kind) {
  if (job.task.shows_failure && !window_.capabilities.shows_status) {
    router_.notify<ShowMessage>({ShowMessage::Type::error, "foretype: " + error});
  }
  lacked_chat_model_ = kind == support::ErrorKind::needs_chat_model;
  job.progress.show(std::nullopt);
  assistant_.record_job(std::nullopt);
  std::move(*job.reply).fail(ErrorCode::request_failed, error, kind);
}

// A job's thread is joined on the loader's thread. Engines are freed there too, in order, so none goes while in use.
void ChatJobs::retire_answered() {
  jobs_.remove_if([this](const std::shared_ptr<Job>& job) {
    if (!job->answered.stop_requested()) return false;
    job->progress.show(std::nullopt);
    host_.discard(std::move(job->thread));
    return true;
  });
}
}  // namespace lsp
