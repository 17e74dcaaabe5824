#include "server/daemon/editor_pipe.h"
#include "support/os/process.h"

namespace server {
namespace {
constexpr std::chrono::milliseconds editor_check_interval{500};
// How long an editor that has stopped reading can hold up our exit.
constexpr std::chrono::milliseconds last_write_limit{1000};
}  // namespace

EditorPipe::EditorPipe(asio::io_context& loop, Listener listener)
    : loop_(loop),
      input_(std::in_place, loop, support::duplicate(support::standard_input)),
      output_(loop, support::duplicate(support::standard_output)),
      timer_(loop),
      on_gone_(std::move(listener.on_gone)) {
  support::survive_broken_pipes();
  input_->read(std::move(listener.on_bytes), std::move(listener.on_end));
  check_later();
}

// An id that names no process now is from outside our container, and can tell us nothing.
void EditorPipe::watch(std::int64_t process_id) {
  if (support::process_exists(process_id)) editor_ = process_id;
}

void EditorPipe::check_later() {
  after(timer_, editor_check_interval, [this] {
    if (!input_) return;
    const bool is_gone = output_.has_failed() || support::has_lost_its_reader(support::standard_output) ||
                         (editor_ && !support::process_exists(*editor_));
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
