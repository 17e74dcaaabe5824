// Everything that belongs to one editor, from the bytes that it sends to the bytes that it gets.
#include "lsp/connection.h"

#include "lsp/features/features.h"
#include "lsp/framing.h"

namespace lsp {
namespace {
// Drops the tasks that come up for their turn after `owner` has gone.
Post while_alive(Post loop, const std::weak_ptr<void>& owner) {
  return [loop = std::move(loop), owner](std::function<void()> task) {
    loop([owner, task = std::move(task)] {
      if (!owner.expired()) task();
    });
  };
}
}  // namespace

struct Connection::Parts {
  Parts(ModelHost& host, Post loop, Transport way)
      : transport(std::move(way)),
        router({.send = [this](const std::string& body) { transport.write(frame(body)); },
                .report = [this](const std::string& message) { notices.set(Notices::Topic::protocol, {message}); }}),
        assistant(host, while_alive(std::move(loop), alive), workspace, notices, progress) {}

  std::shared_ptr<bool> alive = std::make_shared<bool>();
  Transport transport;
  FrameReader frames;
  Router router;
  Notices notices{router};
  Progress progress{router};
  Workspace workspace;
  Assistant assistant;
  PendingSuggestion pending;
  Lifecycle lifecycle;
  bool exited = false;
};

Connection::Connection(ModelHost& host, Post loop, Transport transport, std::vector<std::string> flags)
    : parts_(std::make_unique<Parts>(host, std::move(loop), std::move(transport))) {
  Parts& parts = *parts_;
  parts.workspace.flags = std::move(flags);
  parts.lifecycle.watch_editor = parts.transport.watch_editor;
  parts.lifecycle.exit = [&parts] {
    parts.exited = true;
    parts.transport.close();
  };

  add_lifecycle(parts.router, parts.lifecycle, parts.workspace, parts.assistant, parts.progress);
  add_text_sync(parts.router, parts.workspace, parts.assistant, parts.pending);
  add_workspace_events(parts.router, parts.workspace, parts.assistant);
  add_inline_completion(parts.router, parts.workspace.documents, parts.assistant, parts.pending);
  add_status(parts.router, parts.assistant);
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

bool Connection::was_shut_down() const { return parts_->lifecycle.phase == Lifecycle::Phase::shut_down; }
}  // namespace lsp
