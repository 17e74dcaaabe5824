#include "server/daemon/standalone.h"

#include "lsp/connection.h"
#include "server/daemon/editor_pipe.h"
#include "server/daemon/model_loop.h"

namespace server {
bool serve_standalone(const std::vector<std::string>& flags, const host::LoadEngine& load) {
  ModelLoop loop(load);
  const support::Post post = post_to(loop.context());
  std::optional<EditorPipe> editor;
  std::optional<lsp::Connection> connection;
  bool was_shut_down = false;
  const auto close = [&] {
    if (!connection) return;
    was_shut_down = connection->was_shut_down();
    connection.reset();
    editor->finish();
  };

  editor.emplace(loop.context(),
                 EditorPipe::Listener{[&](std::string_view bytes) { connection->receive(bytes); }, close, close});
  connection.emplace(loop.host(), post,
                     lsp::Transport{.write = [&](const std::string& bytes) { editor->write(bytes); },
                                    .watch_editor = [&](std::int64_t process) { editor->watch(process); },
                                    .close = [&] { post(close); }},
                     settings::Invocation::of_this_process(flags));
  loop.run();
  return was_shut_down;
}
}  // namespace server
