#include "server/daemon/editor_pipe.h"

#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <limits>

namespace server {
namespace {
constexpr std::chrono::milliseconds editor_check_interval{500};
// How long an editor that has stopped reading can hold up our exit.
constexpr std::chrono::milliseconds last_write_limit{1000};

bool process_exists(pid_t process) { return kill(process, 0) == 0 || errno == EPERM; }

Descriptor copy_of(int descriptor) { return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

bool nobody_reads_output() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) > 0;
}
}  // namespace

EditorPipe::KeptFlags::KeptFlags(int kept) : descriptor(kept), flags(fcntl(kept, F_GETFL)) {}

EditorPipe::KeptFlags::~KeptFlags() { fcntl(descriptor, F_SETFL, flags); }

EditorPipe::EditorPipe(asio::io_context& loop, Listener listener)
    : loop_(loop),
      input_(std::in_place, loop, copy_of(STDIN_FILENO)),
      output_(loop, copy_of(STDOUT_FILENO)),
      timer_(loop),
      on_gone_(std::move(listener.on_gone)) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed output is then an error like any other.
  input_->read(std::move(listener.on_bytes), std::move(listener.on_end));
  check_later();
}

// An id that names no process now is from outside our container, and can tell us nothing.
void EditorPipe::watch(std::int64_t process_id) {
  if (process_id <= 0 || process_id > std::numeric_limits<pid_t>::max()) return;
  if (process_exists(static_cast<pid_t>(process_id))) editor_ = static_cast<pid_t>(process_id);
}

void EditorPipe::check_later() {
  after(timer_, editor_check_interval, [this] {
    if (!input_) return;
    const bool is_gone = output_.has_failed() || nobody_reads_output() || (editor_ && !process_exists(*editor_));
    is_gone ? on_gone_() : check_later();
  });
}

void EditorPipe::finish() {
  if (!input_) return;
  input_.reset();
  after(timer_, last_write_limit, [this] { loop_.stop(); });
  output_.flush([this] { loop_.stop(); });
}
}  // namespace server
