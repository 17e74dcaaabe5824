#include "server/daemon/control.h"

#include <fmt/core.h>

#include "server/daemon/launch.h"
#include "support/error.h"

namespace server {
bool stop_server() {
  const RuntimeFolder folder;
  const Patience patience;
  const Descriptor starting = wait_for_lock(folder, RuntimeFolder::Lock::start, patience);
  bool was_running = false;
  for (; !folder.try_lock(RuntimeFolder::Lock::server); patience.wait()) {
    was_running = true;
    if (const auto line = Line::open(folder, patience)) dismiss_server(folder, *line, Farewell::stopped, patience);
  }
  return was_running;
}

// A server that is starting looks for the pause only once it listens, so it learns of it in one way or the other.
void set_paused(bool paused) {
  const RuntimeFolder folder;
  const Patience patience;
  folder.set_paused(paused);
  if (std::optional<Line> line = Line::open(folder, patience)) {
    line->send({{"type", paused ? "pause" : "resume"}});
    static_cast<void>(line->receive(&patience));
  }
}

std::string describe_server() {
  try {
    const RuntimeFolder folder;
    const std::optional<Line> line = Line::open(folder, Patience());
    const bool has_log = !line || line->greeting().on_demand;
    return fmt::format(
        "{}{}; it logs to {}", line ? fmt::format("process {}", line->greeting().process_id) : "not running",
        folder.is_paused() ? ", paused" : "", has_log ? folder.log_file().string() : "its standard error");
  } catch (const support::Error& error) {
    return error.what();
  }
}
}  // namespace server
