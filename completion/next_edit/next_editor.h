// Next edits for an editor: a thread that answers by rule where it can, and else asks a model.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "completion/next_edit/offer.h"
#include "context_builder/workspace.h"
#include "engine/engine.h"

namespace completion::next_edit {
struct Model {
  std::shared_ptr<engine::Engine> engine;
  engine::Prompt warm_start;  // What the engine has computed already, for the prompt to begin with.
  std::string file_name;      // A tuned model often says only there what it is.
};

// Runs on the next editor's thread, and only if no rule has an offer. It may wait briefly. Without one, nothing else
// keeps the index up to date, so the next editor does.
using ModelSource = std::function<std::optional<Model>()>;

// Methods may be called from any thread, return at once, and take effect in the order of the calls.
class NextEditor {
 public:
  explicit NextEditor(std::shared_ptr<context_builder::Workspace> workspace);
  // Cancels all work and answers what is pending.
  ~NextEditor();

  // `reply` is called exactly once, on its thread. A later request cancels this one, as does `cancelled`.
  void find(Request request, ModelSource model, const std::stop_token& cancelled, std::function<void(Answer)> reply);
  // Also the work that goes on after an answer, which holds the model.
  void cancel();
  void accept(std::string id);
  void reject(std::string id);

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};
}  // namespace completion::next_edit
