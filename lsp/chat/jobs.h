// One editor's refactors and questions: each waits for the model, then runs on a thread of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "completion/check/check.h"
#include "lsp/assistant.h"

namespace completion {
class Chat;
}

namespace lsp {
// What a task has on its own thread.
struct ChatWorkbench {
  completion::Chat& chat;
  context_builder::Workspace::Snapshot documents;  // As they were when it began.
  completion::CheckOptions check;                  // Likewise, with no buffers yet.
  std::stop_token cancelled;
  support::Post loop;  // Drops what comes up once the request is answered.
  std::function<void(std::string message, std::size_t percentage)> show_progress;

  // For a listener's `on_progress`.
  [[nodiscard]] std::function<void(std::size_t warm_tokens, std::size_t prompt_tokens)> on_reading() const;
};

struct ChatTask {
  struct Done {
    engine::Stats stats;
    std::function<void()> answer;  // Runs on the loop, unless the request has been answered.
  };

  std::string title;
  std::optional<std::filesystem::path> document;                  // Closing it ends the task.
  bool shows_failure = false;                                     // For requests whose errors some editors only log.
  std::function<std::optional<Done>(const ChatWorkbench&)> work;  // Gives nothing if it was cancelled.
};

// Belongs to the event loop's thread. Every request must be answered before it goes.
class ChatJobs {
 public:
  ChatJobs(host::ModelHost& host, Router& router, const Window& window, Assistant& assistant);
  ChatJobs(ChatJobs&&) = delete;
  ~ChatJobs();

  // The task lasts until the request is answered, by whatever means. What `work` or `answer` throws is its error.
  // Throws support::Error if too many are under way.
  void start(std::shared_ptr<UntypedReply> reply, ChatTask task);
  void document_closed(const std::filesystem::path& document);
  void cancel_by_progress(const std::string& token);

 private:
  struct Job;

  void follow_model();
  void run(const std::shared_ptr<Job>& job);
  void fail(Job& job, const std::string& error, support::ErrorKind kind = support::ErrorKind::other);
  void retire_answered();

  host::ModelHost& host_;
  Router& router_;
  const Window& window_;
  Assistant& assistant_;
  host::ModelHost::Subscription subscription_;
  std::shared_ptr<completion::Chat> chat_;
  std::list<std::shared_ptr<Job>> jobs_;
  bool lacked_chat_model_ = false;  // The last job failed for that reason.
};
}  // namespace lsp
