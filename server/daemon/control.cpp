#include "server/daemon/control.h"

#include <fmt/core.h>

#include "server/daemon/launch.h"
#include "support/error.h"

namespace server {
namespace {
nlohmann::json report_after(const nlohmann::json& note) {
  using nlohmann::json;
  const RuntimeFolder folder;
  const Deadline deadline;
  if (std::optional<BlockingSocket> socket = BlockingSocket::open(folder, deadline)) {
    const Greeting& greeting = socket->greeting();
    if (!greeting.gives_reports || greeting.program.version != ProgramFile::running().version) {
      throw support::Error(fmt::format("the shared server, process {}, is of another version", greeting.process_id),
                           "end it with `foretype stop`");
    }
    socket->send(note);
    if (const std::optional<json> reply = socket->receive(&deadline)) return reply->at("report");
  }
  return {{"server", nullptr},
          {"paused", folder.is_paused()},
          {"models", json::array()},
          {"workspaces", json::array()},
          {"work", {{"running", 0}, {"waiting", 0}, {"waiting_for_model", 0}, {"jobs", json::array()}}}};
}
}  // namespace

bool stop_server() {
  const RuntimeFolder folder;
  const Deadline deadline;
  const Descriptor starting = wait_for_lock(folder, RuntimeFolder::Lock::start, deadline);
  bool was_running = false;
  for (; !folder.try_lock(RuntimeFolder::Lock::server); deadline.wait()) {
    was_running = true;
    if (const auto socket = BlockingSocket::open(folder, deadline))
      dismiss_server(folder, *socket, ExitReason::stopped, deadline);
  }
  return was_running;
}

// A server that is starting looks for the pause only once it listens, so it learns of it in one way or the other.
void set_paused(bool paused) {
  const RuntimeFolder folder;
  const Deadline deadline;
  folder.set_paused(paused);
  if (std::optional<BlockingSocket> socket = BlockingSocket::open(folder, deadline)) {
    socket->send({{"type", paused ? "pause" : "resume"}});
    static_cast<void>(socket->receive(&deadline));
  }
}

nlohmann::json server_report() { return report_after({{"type", "report"}}); }

nlohmann::json reload_server() {
  return report_after({{"type", "reload"}, {"invocation", settings::Invocation::of_this_process({})}});
}

std::string describe_server() {
  try {
    const RuntimeFolder folder;
    const std::optional<BlockingSocket> socket = BlockingSocket::open(folder, Deadline());
    const bool has_log = !socket || socket->greeting().on_demand;
    return fmt::format(
        "{}{}; it logs to {}", socket ? fmt::format("process {}", socket->greeting().process_id) : "not running",
        folder.is_paused() ? ", paused" : "", has_log ? folder.log_file().string() : "its standard error");
  } catch (const support::Error& error) {
    return error.what();
  }
}
}  // namespace server
