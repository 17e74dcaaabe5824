// Inline completion for an editor: a thread that follows its workspace, keeps a prompt warm, and answers from that.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/prompt_report.h"
#include "completion/suggestion.h"
#include "completion/warm/projects.h"
#include "completion/warm/status.h"
#include "context_builder/workspace.h"

namespace engine {
class Engine;
}

namespace completion {
struct PromptAnswer {
  std::optional<PromptReport> report;
  std::string error;  // Cause and hint, if there is no report.
};

// Has a thread of its own. Methods may be called from any thread, return at once, and take effect in the order of the
// calls. Callbacks run on that thread or the engine's, never inside a method, and must be quick.
class Completer {
 public:
  // `on_status` hears of changes of state and of progress, but not of the brief work that follows each key.
  // Completers with the same `projects` share what they can.
  Completer(std::shared_ptr<engine::Engine> engine, std::shared_ptr<context_builder::Workspace> workspace,
            Options options, std::function<void(const Status&)> on_status = {},
            std::shared_ptr<Projects> projects = std::make_shared<Projects>());
  // Cancels all work and answers what is pending. No callback runs once this has returned.
  ~Completer();

  [[nodiscard]] context_builder::Workspace& workspace() const;
  // What is excluded is for the workspace to say, whatever they do.
  void set_options(Options options);

  // `reply` is called exactly once. A later request cancels this one, as does `cancelled`.
  void suggest(Request request, std::stop_token cancelled, std::function<void(Answer)> reply);
  // The user has closed the latest suggestion, so it is not offered again unless they ask.
  void dismiss();
  // These two warm a place before a request comes there: where the cursor rests, and where an edit has been offered,
  // in a document that need not be open. Each replaces its own last call. `options` are as in a Request.
  void rest_at(const Cursor& cursor, std::shared_ptr<const Options> options = nullptr);
  void expect_edit(Document document, support::Edit edit, std::shared_ptr<const Options> options = nullptr);
  // The prompt that a request at this cursor would use now. It disturbs no request. `reply` is called exactly once.
  void describe_prompt(Cursor cursor, std::function<void(PromptAnswer)> reply);
  // As much of the pack as the engine has computed, for another job's prompt to begin with. Unlike the other methods it
  // waits for the thread, so never call it from a callback.
  [[nodiscard]] engine::Prompt warm_pack();
  // Says `warming` from the moment that a method above is called, or the workspace changes, until all that follows from
  // it is done.
  [[nodiscard]] Status status() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};
}  // namespace completion
