// A pipe, a socket or a file on the event loop, whose writes never block.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "server/daemon/asio.h"
#include "support/os/descriptor.h"

namespace server {
// Its callbacks may destroy it, and none runs after that.
class Stream {
 public:
  Stream(asio::io_context& loop, Descriptor descriptor);
  Stream(Stream&&) = delete;
  ~Stream();

  // Until the input ends or fails.
  void read(std::function<void(std::string_view bytes)> on_bytes, std::function<void()> on_end);
  // Calls `then`, later, once `on_bytes` has had all that was read. The input must not have ended.
  void stop_reading(std::function<void()> then);
  // After a failure, the bytes are dropped.
  void write(std::string_view bytes);
  // Calls `then`, later, once all has been written or has failed.
  void flush(std::function<void()> then);
  // For a socket: the other side sees the end of its input.
  void end_output();

  [[nodiscard]] bool has_failed() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};
}  // namespace server
