#include "server/daemon/launch.h"

#include <spdlog/spdlog.h>

#include "support/error.h"
#include "support/os/paths.h"
#include "support/os/process.h"

namespace server {
namespace {
// A server with an HTTP port has clients who could not bring it back.
bool is_outdated(const Greeting& server, const ProgramFile& program) {
  return !server.serves_http && program.on_disk().replaces(server.program);
}

Descriptor spawn_server(const RuntimeFolder& folder, const std::string& program) {
  if (!support::may_execute(program)) {
    throw support::Error("cannot start the shared server, since " + program + " has gone",
                         "restart the editor's server");
  }
  return support::start_detached({program, "serve", "--on-demand"}, folder.open_log());
}
}  // namespace

std::optional<BlockingSocket> reach_server(const RuntimeFolder& folder, const ProgramFile& program,
                                           const Deadline& deadline) {
  using enum RuntimeFolder::Lock;
  if (auto socket = BlockingSocket::open(folder, deadline); socket && !is_outdated(socket->greeting(), program))
    return socket;

  // A server that holds its lock and does not listen is about to listen, or to end.
  const Descriptor starting = wait_for_lock(folder, start, deadline);
  for (; !folder.try_lock(server); deadline.wait()) {
    std::optional<BlockingSocket> socket = BlockingSocket::open(folder, deadline);
    if (!socket) continue;
    if (!is_outdated(socket->greeting(), program)) return socket;
    spdlog::info("the shared server is of an older build, and hands over");
    dismiss_server(folder, *socket, ExitReason::replaced, deadline);
  }

  for (const Descriptor lifeline = spawn_server(folder, program.path); !support::has_lost_its_reader(lifeline.get());
       deadline.wait()) {
    if (std::optional<BlockingSocket> socket = BlockingSocket::open(folder, deadline)) return socket;
  }
  return std::nullopt;
}

Descriptor wait_for_lock(const RuntimeFolder& folder, RuntimeFolder::Lock lock, const Deadline& deadline) {
  for (;; deadline.wait()) {
    if (Descriptor held = folder.try_lock(lock)) return held;
  }
}

void dismiss_server(const RuntimeFolder& folder, const BlockingSocket& socket, ExitReason reason,
                    const Deadline& deadline) {
  socket.send({{"type", "stop"}, {"reason", reason}});
  static_cast<void>(wait_for_lock(folder, RuntimeFolder::Lock::server, deadline));
}
}  // namespace server
