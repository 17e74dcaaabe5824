// Standard input and output, and the editor at their other end.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "server/daemon/stream.h"

namespace server {
class EditorPipe {
 public:
  struct Listener {
    std::function<void(std::string_view bytes)> on_bytes;
    std::function<void()> on_end;   // Of the input. The editor may still be reading.
    std::function<void()> on_gone;  // It has died or closed our output.
  };

  EditorPipe(asio::io_context& loop, Listener listener);

  void write(std::string_view bytes) { output_.write(bytes); }
  void watch(std::int64_t process_id);
  // Calls `then` once the listener has had all that was read. The rest of the input stays unread.
  void stop_reading(std::function<void()> then) { input_->stop_reading(std::move(then)); }
  // The listener hears no more, and the loop stops once the output has been written.
  void finish();

 private:
  void check_later();

  asio::io_context& loop_;
  support::KeptFlags input_flags_{support::standard_input};
  support::KeptFlags output_flags_{support::standard_output};
  std::optional<Stream> input_;
  Stream output_;
  asio::steady_timer timer_;
  std::function<void()> on_gone_;
  std::optional<std::int64_t> editor_;
};
}  // namespace server
