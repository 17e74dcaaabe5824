#include "server/daemon/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include <array>

#include "support/error.h"
#include "support/os/system.h"

namespace server {
namespace {
// A server with an HTTP port has clients who could not bring it back.
bool is_outdated(const Greeting& server, const ProgramFile& program) {
  return !server.serves_http && program.on_disk().replaces(server.program);
}

// The server is nobody's child and holds none of our files, since editors kill whole trees and wait for pipes to close.
// The result is the other end of its standard input, which breaks when it ends.
Descriptor spawn_server(const RuntimeFolder& folder, const std::string& program) {
  if (::access(program.c_str(), X_OK) != 0) {
    throw support::Error("cannot start the shared server, since " + program + " has gone",
                         "restart the editor's server");
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const Descriptor input(ends[0]);
  Descriptor lifeline(ends[1]);
  const Descriptor log = folder.open_log();

  const pid_t child = ::fork();
  if (child == 0) {
    if (::setsid() < 0 || ::fork() != 0 || ::chdir("/") != 0) ::_exit(0);
    ::dup2(input.get(), STDIN_FILENO);
    ::dup2(log.get(), STDOUT_FILENO);
    ::dup2(log.get(), STDERR_FILENO);
    support::close_descriptors_from(STDERR_FILENO + 1);
    ::execl(program.c_str(), program.c_str(), "serve", "--on-demand", nullptr);
    ::_exit(1);
  }
  if (child > 0) ::waitpid(child, nullptr, 0);
  return lifeline;
}

bool is_broken(const Descriptor& lifeline) {
  pollfd end{.fd = lifeline.get()};
  return ::poll(&end, 1, 0) > 0;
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

  for (const Descriptor lifeline = spawn_server(folder, program.path); !is_broken(lifeline); deadline.wait()) {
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
