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

std::optional<Line> reach_server(const RuntimeFolder& folder, const ProgramFile& program, const Patience& patience) {
  using enum RuntimeFolder::Lock;
  if (auto line = Line::open(folder, patience); line && !is_outdated(line->greeting(), program)) return line;

  // A server that holds its lock and does not listen is about to listen, or to end.
  const Descriptor starting = wait_for_lock(folder, start, patience);
  for (; !folder.try_lock(server); patience.wait()) {
    std::optional<Line> line = Line::open(folder, patience);
    if (!line) continue;
    if (!is_outdated(line->greeting(), program)) return line;
    spdlog::info("the shared server is of an older build, and hands over");
    dismiss_server(folder, *line, Farewell::replaced, patience);
  }

  for (const Descriptor lifeline = spawn_server(folder, program.path); !is_broken(lifeline); patience.wait()) {
    if (std::optional<Line> line = Line::open(folder, patience)) return line;
  }
  return std::nullopt;
}

Descriptor wait_for_lock(const RuntimeFolder& folder, RuntimeFolder::Lock lock, const Patience& patience) {
  for (;; patience.wait()) {
    if (Descriptor held = folder.try_lock(lock)) return held;
  }
}

void dismiss_server(const RuntimeFolder& folder, const Line& line, Farewell reason, const Patience& patience) {
  line.send({{"type", "stop"}, {"reason", reason}});
  static_cast<void>(wait_for_lock(folder, RuntimeFolder::Lock::server, patience));
}
}  // namespace server
