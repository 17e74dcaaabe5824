// Turns a request for a refactor into a task, and what comes of it into edits against the document as it is by then.
#pragma once

#include "lsp/chat/jobs.h"
#include "lsp/protocol/chat_methods.h"

namespace lsp {
// Both run on the loop, and only while the request is open. `on_partial` may be empty.
struct RefactorCallbacks {
  std::function<void(const Refactor::Partial&)> on_partial;
  std::function<void(Refactor::Result)> on_result;
};

// Throws support::Error if the document is not open, or not at the stated version.
[[nodiscard]] ChatTask refactor_task(Workspace& workspace, const Refactor::Params& params, RefactorCallbacks callbacks);
}  // namespace lsp
