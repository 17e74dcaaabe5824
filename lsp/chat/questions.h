// One editor's conversations: turns a question into a task, and the references of its answer into locations.
#pragma once

#include <list>
#include <utility>

#include "lsp/chat/jobs.h"
#include "lsp/protocol/chat_methods.h"

namespace completion {
class Conversation;
}

namespace lsp {
// Both run on the loop, and only while the request is open. `on_partial` may be empty.
struct AskCallbacks {
  std::function<void(const Ask::Partial&)> on_partial;
  std::function<void(const Ask::Result&)> on_result;
};

class Questions {
 public:
  static constexpr std::size_t most_conversations = 32;

  explicit Questions(Window& window) : window_(window) {}

  // Throws support::Error if the question names a document that is not open.
  [[nodiscard]] ChatTask task_for(const Ask::Params& params, AskCallbacks callbacks);

 private:
  using Entry = std::pair<std::string, std::shared_ptr<completion::Conversation>>;

  Entry conversation(const std::optional<std::string>& id);

  Window& window_;
  std::list<Entry> conversations_;  // The latest used first.
};
}  // namespace lsp
