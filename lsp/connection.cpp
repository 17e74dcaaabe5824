#include "lsp/connection.h"

#include "lsp/chat/questions.h"
#include "lsp/features/features.h"
#include "lsp/rpc/framing.h"

namespace lsp {
struct Connection::Parts {
  Parts(host::ModelHost& host, support::Post loop, Transport way)
      : transport(std::move(way)),
        router({.send = [this](const std::string& body) { transport.write(frame(body)); },
                .report = [this](const std::string& message) { notices.set(Notices::Topic::protocol, {message}); }}),
        assistant(host, support::while_alive(std::move(loop), alive), transport, window, router, notices, progress),
        jobs(host, router, window, assistant) {}

  std::shared_ptr<bool> alive = std::make_shared<bool>();
  Transport transport;
  FrameReader frames;
  Router router;
  Notices notices{router};
  Progress progress{router};
  Window window;
  Assistant assistant;
  ChatJobs jobs;
  Questions questions{window};
  Lifecycle lifecycle;
  bool exited = false;
};

Connection::Connection(host::ModelHost& host, support::Post loop, Transport transport, settings::Invocation invocation)
    : parts_(std::make_unique<Parts>(host, std::move(loop), std::move(transport))) {
  Parts& parts = *parts_;
  parts.window.invocation = std::move(invocation);
  parts.lifecycle.watch_editor = parts.transport.watch_editor;
  parts.lifecycle.exit = [&parts] {
    parts.exited = true;
    parts.transport.close();
  };

  add_lifecycle(parts.router, parts.lifecycle, parts.window, parts.assistant, parts.progress);
  add_text_sync(parts.router, parts.window, parts.assistant, parts.jobs);
  add_workspace_events(parts.router, parts.window, parts.assistant);
  add_suggestions(parts.router, parts.window.documents, parts.assistant);
  add_cursor(parts.router, parts.window.documents, parts.assistant);
  add_next_edits(parts.router, parts.window, parts.assistant);
  add_chat(parts.router, parts.window, parts.questions, parts.jobs);
  add_code_actions(parts.router, parts.window, parts.assistant, parts.questions, parts.jobs);
  add_mentions(parts.router, host, parts.assistant);
  add_rebase(parts.router, parts.window);
  add_pull(parts.router, parts.assistant);
  add_status(parts.router, parts.assistant);
  add_server_control(parts.router, host, parts.transport.restart);
}

Connection::~Connection() { parts_->router.cancel_all(); }

void Connection::receive(std::string_view bytes) {
  parts_->frames.feed(bytes);
  while (!parts_->exited) {
    try {
      std::optional<std::string> body = parts_->frames.next();
      if (!body) return;
      parts_->router.receive(std::move(*body));
    } catch (const RpcError& error) {
      parts_->router.reject(error);
    }
  }
}

void Connection::reload_settings() { parts_->assistant.reconfigure(); }

WindowSummary Connection::summary() const { return parts_->assistant.summary(); }

bool Connection::was_shut_down() const { return parts_->lifecycle.phase == Lifecycle::Phase::shut_down; }
}  // namespace lsp
