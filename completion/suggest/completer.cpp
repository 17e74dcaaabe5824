#include "completion/suggest/completer.h"

#include <spdlog/spdlog.h>

#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "completion/suggest/suggester.h"

namespace completion {
using context_builder::Workspace;

// All but `call` and `status` belongs to its thread.
class Completer::Worker {
 public:
  Worker(std::shared_ptr<engine::Engine> engine, std::shared_ptr<Workspace> given, Options options,
         std::function<void(const Status&)> on_status, std::shared_ptr<Projects> projects)
      : workspace(std::move(given)),
        engine_(std::move(engine)),
        projects_(std::move(projects)),
        options_(std::move(options)),
        on_status_(std::move(on_status)),
        subscription_(
            workspace->subscribe([this](const Workspace::Event& event) { call([this, event] { follow(event); }); })) {
    call([] {});
    thread_ = std::jthread([this] { run(); });
  }

  ~Worker() {
    workspace->unsubscribe(subscription_);
    mailbox_->post([this] { ended_ = true; });
  }

  // Runs `task` on the thread, with the index up to date. The status says `warming` until then.
  void call(Mailbox::Task task) {
    const std::scoped_lock lock(mutex_);
    ++calls_made_;
    mailbox_->post([this, task = std::move(task)] {
      ++calls_taken_;
      catch_up();
      task();
    });
  }

  [[nodiscard]] Status status() const {
    const std::scoped_lock lock(mutex_);
    Status status = status_;
    if (status.state == Status::State::ready && (busy_ || calls_made_ != calls_seen_)) {
      status.state = Status::State::warming;
    }
    return status;
  }

  void set_options(Options options) {
    options.exclude = options_.exclude;
    options.libraries = options_.libraries;
    if (std::exchange(options_, options) != options) catch_up(true);
  }

  // Why there can be no answer about this document, if so.
  [[nodiscard]] std::optional<std::string> obstacle(const std::optional<Document>& document,
                                                    const Cursor& cursor) const {
    if (!document) return cursor.path.string() + " is not open; open it first";
    return context ? std::nullopt : std::optional(start_error_);
  }

  const std::shared_ptr<Workspace> workspace;
  // Both are there, or neither.
  std::optional<WarmContext> context;
  std::optional<Suggester> suggester;

 private:
  // Starts afresh if the workspace has another index by now.
  void catch_up(bool must_restart = false) {
    try {
      std::shared_ptr<context_builder::Repository> index = workspace->index();
      if (!must_restart && context && &context->repository() == index.get()) return;
      stop();
      back_end_ = engine_->info().back_end;
      options_.exclude = index->options().exclude;
      options_.libraries = index->options().libraries;
      const std::shared_ptr<Project> project = projects_->join(*engine_, index->options().folders, options_);
      const auto post = [mailbox = mailbox_](Mailbox::Task task) { mailbox->post(std::move(task)); };
      suggester.emplace(context.emplace(*engine_, post, std::move(index), project, options_));
      if (!workspace->snapshot().empty()) context->note_edit();
    } catch (const std::exception& error) {
      stop();
      start_error_ = error.what();
    }
  }

  void stop() {
    suggester.reset();
    context.reset();
  }

  void follow(const Workspace::Event& event) {
    using enum Workspace::Event::Kind;
    if (!context) return;
    for (const std::filesystem::path& path : event.paths) {
      if (event.kind == changed_on_disk) {
        context->note_changed_on_disk(path, workspace->document(path).has_value());
      } else {
        suggester->note_edit();
        event.kind == closed ? context->note_closed(path) : context->note_edit();
      }
    }
  }

  [[nodiscard]] std::optional<Clock::time_point> alarm() const {
    if (!context) return std::nullopt;
    const std::optional<Clock::time_point> one = context->alarm();
    const std::optional<Clock::time_point> other = suggester->alarm();
    return one && other ? std::min(one, other) : std::max(one, other);
  }

  void advance() {
    // A budget that suited a GPU would swamp the CPU that has taken its place.
    if (context && engine_->info().back_end != back_end_) catch_up(true);
    if (!context) return;
    if (const auto due = suggester->alarm(); due && *due <= Clock::now()) suggester->use_idle_time();
    context->advance(suggester->is_busy());
  }

  void run() {
    while (!ended_) {
      try {
        if (const Mailbox::Task task = mailbox_->take(alarm())) task();
        if (!ended_) advance();
      } catch (const std::exception& error) {
        context ? context->fail(error.what()) : spdlog::error("{}", error.what());
      }
      publish_status();
    }
    stop();
  }

  void publish_status() {
    const Status status = context ? context->status() : Status{Status::State::error, start_error_};
    std::unique_lock lock(mutex_);
    busy_ = context && (context->is_busy() || suggester->is_busy() || suggester->alarm());
    calls_seen_ = calls_taken_;
    if (std::exchange(status_, status) == status || !on_status_) return;
    lock.unlock();
    on_status_(status);
  }

  const std::shared_ptr<engine::Engine> engine_;
  const std::shared_ptr<Projects> projects_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();

  Options options_;
  std::function<void(const Status&)> on_status_;
  std::string back_end_;     // What the context was started for.
  std::string start_error_;  // Why there is no context.
  std::uint64_t calls_taken_ = 0;
  bool ended_ = false;

  mutable std::mutex mutex_;  // Guards the next four.
  Status status_;
  bool busy_ = true;
  std::uint64_t calls_made_ = 0;
  std::uint64_t calls_seen_ = 0;

  const Workspace::Subscription subscription_;
  std::jthread thread_;
};

Completer::Completer(std::shared_ptr<engine::Engine> engine, std::shared_ptr<Workspace> workspace, Options options,
                     std::function<void(const Status&)> on_status, std::shared_ptr<Projects> projects)
    : worker_(std::make_unique<Worker>(std::move(engine), std::move(workspace), std::move(options),
                                       std::move(on_status), std::move(projects))) {}

Completer::~Completer() = default;

Workspace& Completer::workspace() const { return *worker_->workspace; }

void Completer::set_options(Options options) {
  worker_->call([&worker = *worker_, options = std::move(options)] { worker.set_options(options); });
}

void Completer::suggest(Request request, std::stop_token cancelled, std::function<void(Answer)> reply) {
  std::optional<Document> document = workspace().document(request.cursor.path);
  worker_->call([&worker = *worker_, document = std::move(document), request = std::move(request),
                 cancelled = std::move(cancelled), reply = std::move(reply)] {
    if (const auto error = worker.obstacle(document, request.cursor))
      return reply({.kind = Answer::Kind::failed, .error = *error});
    worker.suggester->start(*document, request, cancelled, reply);
  });
}

void Completer::dismiss() {
  worker_->call([&worker = *worker_] {
    if (worker.suggester) worker.suggester->dismiss();
  });
}

void Completer::rest_at(const Cursor& cursor, std::shared_ptr<const Options> options) {
  worker_->call([&worker = *worker_, document = workspace().document(cursor.path), offset = cursor.offset,
                 options = std::move(options)] {
    if (document && worker.suggester) worker.suggester->rest_at(*document, offset, options);
  });
}

void Completer::expect_edit(Document document, support::Edit edit, std::shared_ptr<const Options> options) {
  worker_->call(
      [&worker = *worker_, document = std::move(document), edit = std::move(edit), options = std::move(options)] {
        if (worker.suggester) worker.suggester->expect_edit(document, edit, options);
      });
}

void Completer::describe_prompt(Cursor cursor, std::function<void(PromptAnswer)> reply) {
  std::optional<Document> document = workspace().document(cursor.path);
  worker_->call(
      [&worker = *worker_, document = std::move(document), cursor = std::move(cursor), reply = std::move(reply)] {
        if (const auto error = worker.obstacle(document, cursor)) return reply({.error = *error});
        PromptAnswer answer;
        try {
          answer.report = worker.context->describe_prompt(*document, cursor.offset);
        } catch (const std::exception& error) {
          answer.error = error.what();
        }
        reply(std::move(answer));
      });
}

engine::Prompt Completer::warm_pack() {
  const auto promise = std::make_shared<std::promise<engine::Prompt>>();
  std::future<engine::Prompt> result = promise->get_future();
  worker_->call([&worker = *worker_, promise] {
    try {
      promise->set_value(worker.context ? worker.context->warm_pack() : engine::Prompt());
    } catch (const std::exception&) {
      promise->set_exception(std::current_exception());
    }
  });
  return result.get();
}

Status Completer::status() const { return worker_->status(); }
}  // namespace completion
