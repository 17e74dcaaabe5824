// Inline completion for an editor: follows its documents, keeps a prompt warm, and answers requests from that.
#pragma once

#include <algorithm>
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

namespace context_builder {
class Repository;
}
namespace engine {
class Engine;
}

namespace completion {
struct Status {
  enum class State { warming, ready, error };  // `ready`: nothing is left to do in the background.

  State state = State::warming;
  std::string message;  // What is being done, or cause and hint.
  std::optional<std::string>
      warning;                     // Why a whole folder gets no help. The user should be told, and not have to look.
  std::size_t context_tokens = 0;  // The budget of the whole prompt; 0 until the machine has been measured.
  std::size_t warm_tokens = 0;     // How much of the prompt the engine holds.
  std::size_t target_tokens = 0;   // What `warm_tokens` is heading for.

  // How far warming has come, from 0 to 100. It is 0 while the workspace is still being indexed.
  [[nodiscard]] int percent() const {
    return target_tokens == 0 ? 0 : static_cast<int>(100 * std::min(warm_tokens, target_tokens) / target_tokens);
  }

  bool operator==(const Status&) const = default;
};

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
  Completer(std::shared_ptr<engine::Engine> engine, std::vector<std::filesystem::path> folders, Options options,
            std::function<void(const Status&)> on_status = {},
            std::shared_ptr<Projects> projects = std::make_shared<Projects>());
  // Cancels all work and answers what is pending. No callback runs once this has returned.
  ~Completer();

  void set_options(Options options);
  void set_folders(std::vector<std::filesystem::path> folders);

  void open(Document document);
  void change(std::filesystem::path path, Text text);
  void save(std::filesystem::path path);
  void close(std::filesystem::path path);
  // Files that were made, changed or deleted on disk.
  void files_changed(std::vector<std::filesystem::path> paths);

  // `reply` is called exactly once. A later request cancels this one, as does `cancelled`.
  void suggest(Request request, std::stop_token cancelled, std::function<void(Answer)> reply);
  // The user has closed the latest suggestion, so it is not offered again unless they ask.
  void dismiss();
  // The prompt that a request at this cursor would use now. It disturbs no request. `reply` is called exactly once.
  void describe_prompt(Cursor cursor, std::function<void(PromptAnswer)> reply);
  // Lends out the index, which knows the unsaved text of every earlier call. It is null if the workspace could not be
  // opened, and is no longer kept up to date once folders or options have changed. `use` is called exactly once.
  void with_repository(std::function<void(std::shared_ptr<context_builder::Repository>)> use);

  // Says `warming` from the moment that any method above is called until all that follows from it is done.
  [[nodiscard]] Status status() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};
}  // namespace completion
