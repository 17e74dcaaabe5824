// The completer's thread: it takes calls in order, keeps the open documents, and drives one session at a time.
#include "completion/suggest/completer.h"

#include <spdlog/spdlog.h>

#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "completion/warm/session.h"

namespace completion {
class Completer::Worker {
 public:
  Worker(std::shared_ptr<engine::Engine> engine, std::vector<std::filesystem::path> folders, Options options,
         std::function<void(const Status&)> on_status, std::shared_ptr<Projects> projects)
      : engine_(std::move(engine)),
        projects_(std::move(projects)),
        folders_(std::move(folders)),
        options_(std::move(options)),
        on_status_(std::move(on_status)) {
    call([this] { start_session(); });
    thread_ = std::jthread([this] { run(); });
  }

  ~Worker() {
    mailbox_->post([this] { ended_ = true; });
  }

  // Runs `task` on the thread. The status says `warming` until the session has seen it.
  void call(Mailbox::Task task) {
    const std::scoped_lock lock(mutex_);
    ++calls_made_;
    mailbox_->post([this, task = std::move(task)] {
      ++calls_taken_;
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

  void set_options(const Options& options) {
    if (std::exchange(options_, options) != options) start_session();
  }

  void set_folders(const std::vector<std::filesystem::path>& folders) {
    if (std::exchange(folders_, folders) != folders) start_session();
  }

  void open(const Document& document) {
    documents_.insert_or_assign(document.path, document);
    session().update(document);
  }

  void change(const std::filesystem::path& path, const Text& text) {
    const auto known = documents_.find(path);
    open({path, known == documents_.end() ? "" : known->second.language, text});
  }

  void close(const std::filesystem::path& path) {
    documents_.erase(path);
    session().close(path);
  }

  void file_changed(const std::filesystem::path& path) { session().file_changed(path, documents_.contains(path)); }

  void suggest(const Request& request, const std::stop_token& cancelled, const Session::Reply& reply) {
    const Cursor& cursor = request.cursor;
    const auto document = documents_.find(cursor.path);
    if (document == documents_.end()) {
      reply({.kind = Answer::Kind::failed, .error = cursor.path.string() + " is not open; open it first"});
    } else if (!session_) {
      reply({.kind = Answer::Kind::failed, .error = start_error_});
    } else {
      session_->suggest(document->second, request, cancelled, reply);
    }
  }

  void dismiss() { session().dismiss(); }

  [[nodiscard]] PromptAnswer describe_prompt(const Cursor& cursor) {
    const auto document = documents_.find(cursor.path);
    if (document == documents_.end()) return {.error = cursor.path.string() + " is not open; open it first"};
    try {
      return {.report = session().describe_prompt(document->second, cursor.offset)};
    } catch (const std::exception& error) {
      return {.error = error.what()};
    }
  }

  [[nodiscard]] std::shared_ptr<context_builder::Repository> repository() const {
    return session_ ? session_->repository() : nullptr;
  }

 private:
  Session& session() {
    if (!session_) throw std::runtime_error(start_error_);
    return *session_;
  }

  void start_session() {
    session_.reset();
    back_end_ = engine_->info().back_end;
    try {
      session_.emplace(*engine_, mailbox_, projects_->join(*engine_, folders_, options_), folders_, options_);
    } catch (const std::exception& error) {
      start_error_ = error.what();
    }
    for (const auto& [path, document] : documents_) session().update(document);
  }

  void run() {
    while (!ended_) {
      try {
        if (const Mailbox::Task task = mailbox_->take(session_ ? session_->alarm() : std::nullopt)) task();
        // A budget that suited a GPU would swamp the CPU that has taken its place.
        if (!ended_ && engine_->info().back_end != back_end_) start_session();
        if (session_ && !ended_) session_->advance();
      } catch (const std::exception& error) {
        session_ ? session_->fail(error.what()) : spdlog::error("{}", error.what());
      }
      publish_status();
    }
    session_.reset();
  }

  void publish_status() {
    const Status status = session_ ? session_->status() : Status{Status::State::error, start_error_};
    std::unique_lock lock(mutex_);
    busy_ = session_ && session_->is_busy();
    calls_seen_ = calls_taken_;
    if (std::exchange(status_, status) == status || !on_status_) return;
    lock.unlock();
    on_status_(status);
  }

  const std::shared_ptr<engine::Engine> engine_;
  const std::shared_ptr<Projects> projects_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();

  // Used only by the thread.
  std::vector<std::filesystem::path> folders_;
  Options options_;
  std::function<void(const Status&)> on_status_;
  std::map<std::filesystem::path, Document> documents_;
  std::optional<Session> session_;
  std::string back_end_;     // What the session was started for.
  std::string start_error_;  // Why there is no session.
  std::uint64_t calls_taken_ = 0;
  bool ended_ = false;

  mutable std::mutex mutex_;  // Guards what follows.
  Status status_;
  bool busy_ = true;
  std::uint64_t calls_made_ = 0;
  std::uint64_t calls_seen_ = 0;

  std::jthread thread_;
};

Completer::Completer(std::shared_ptr<engine::Engine> engine, std::vector<std::filesystem::path> folders,
                     Options options, std::function<void(const Status&)> on_status, std::shared_ptr<Projects> projects)
    : worker_(std::make_unique<Worker>(std::move(engine), std::move(folders), std::move(options), std::move(on_status),
                                       std::move(projects))) {}

Completer::~Completer() = default;

void Completer::set_options(Options options) {
  worker_->call([&worker = *worker_, options = std::move(options)] { worker.set_options(options); });
}

void Completer::set_folders(std::vector<std::filesystem::path> folders) {
  worker_->call([&worker = *worker_, folders = std::move(folders)] { worker.set_folders(folders); });
}

void Completer::open(Document document) {
  worker_->call([&worker = *worker_, document = std::move(document)] { worker.open(document); });
}

void Completer::change(std::filesystem::path path, Text text) {
  worker_->call([&worker = *worker_, path = std::move(path), text = std::move(text)] { worker.change(path, text); });
}

void Completer::save(std::filesystem::path path) { files_changed({std::move(path)}); }

void Completer::close(std::filesystem::path path) {
  worker_->call([&worker = *worker_, path = std::move(path)] { worker.close(path); });
}

void Completer::files_changed(std::vector<std::filesystem::path> paths) {
  worker_->call([&worker = *worker_, paths = std::move(paths)] {
    for (const std::filesystem::path& path : paths) worker.file_changed(path);
  });
}

void Completer::suggest(Request request, std::stop_token cancelled, std::function<void(Answer)> reply) {
  worker_->call([&worker = *worker_, request = std::move(request), cancelled = std::move(cancelled),
                 reply = std::move(reply)] { worker.suggest(request, cancelled, reply); });
}

void Completer::dismiss() {
  worker_->call([&worker = *worker_] { worker.dismiss(); });
}

void Completer::describe_prompt(Cursor cursor, std::function<void(PromptAnswer)> reply) {
  worker_->call([&worker = *worker_, cursor = std::move(cursor), reply = std::move(reply)] {
    reply(worker.describe_prompt(cursor));
  });
}

void Completer::with_repository(std::function<void(std::shared_ptr<context_builder::Repository>)> use) {
  worker_->call([&worker = *worker_, use = std::move(use)] { use(worker.repository()); });
}

Status Completer::status() const { return worker_->status(); }
}  // namespace completion
