// The server's features, one to a file. Each adds its handlers to the router, which must not call them once the other
// arguments are gone.
#pragma once

#include <cstdint>
#include <functional>

#include "lsp/assistant.h"
#include "lsp/progress.h"
#include "lsp/rpc/router.h"
#include "lsp/window.h"

namespace lsp {
class ChatJobs;
class Questions;

struct Lifecycle {
  enum class Phase { starting, serving, shut_down };

  Phase phase = Phase::starting;
  std::function<void(std::int64_t process_id)> watch_editor;
  std::function<void()> exit;
};

void add_lifecycle(Router& router, Lifecycle& lifecycle, Window& window, Assistant& assistant, Progress& progress);
void add_text_sync(Router& router, Window& window, Assistant& assistant, ChatJobs& jobs);
void add_workspace_events(Router& router, Window& window, Assistant& assistant);
void add_suggestions(Router& router, Documents& documents, Assistant& assistant);
void add_cursor(Router& router, Documents& documents, Assistant& assistant);
void add_next_edits(Router& router, Window& window, Assistant& assistant);
void add_chat(Router& router, Window& window, Questions& questions, ChatJobs& jobs);
void add_code_actions(Router& router, Window& window, Assistant& assistant, Questions& questions, ChatJobs& jobs);
void add_server_control(Router& router, host::ModelHost& host, const std::function<void()>& restart);
void add_mentions(Router& router, host::ModelHost& host, Assistant& assistant);
void add_rebase(Router& router, Window& window);
void add_pull(Router& router, Assistant& assistant);
void add_status(Router& router, Assistant& assistant);
}  // namespace lsp
