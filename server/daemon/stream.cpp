#include "server/daemon/stream.h"

#include <array>
#include <string>

namespace server {
struct Stream::State : std::enable_shared_from_this<State> {
  State(asio::io_context& loop, int descriptor) : stream(loop, descriptor) {}

  void read() {
    stream.async_read_some(asio::buffer(received),
                           [self = shared_from_this()](const boost::system::error_code& error, std::size_t bytes) {
                             if (!self->stream.is_open()) return;
                             if (!error) self->on_bytes({self->received.data(), bytes});
                             if (!self->stream.is_open()) return;
                             if (self->on_stopped) return self->on_stopped();
                             error ? self->on_end() : self->read();
                           });
  }

  void send_more() {
    if (!stream.is_open()) return;
    sending = std::exchange(unsent, {});
    if (sending.empty() || failed) {
      sending.clear();
      if (on_flushed) std::exchange(on_flushed, {})();
      return;
    }
    asio::async_write(stream, asio::buffer(sending),
                      [self = shared_from_this()](const boost::system::error_code& error, std::size_t /*bytes*/) {
                        if (error) self->failed = true;
                        self->send_more();
                      });
  }

  asio::posix::stream_descriptor stream;
  std::function<void(std::string_view)> on_bytes;
  std::function<void()> on_end;
  std::function<void()> on_stopped;
  std::function<void()> on_flushed;
  std::array<char, 64 << 10> received{};
  std::string sending;
  std::string unsent;
  bool failed = false;
};

Stream::Stream(asio::io_context& loop, Descriptor descriptor)
    : state_(std::make_shared<State>(loop, descriptor.release())) {}

Stream::~Stream() {
  boost::system::error_code ignored;
  std::ignore = state_->stream.close(ignored);
}

void Stream::read(std::function<void(std::string_view)> on_bytes, std::function<void()> on_end) {
  state_->on_bytes = std::move(on_bytes);
  state_->on_end = std::move(on_end);
  state_->read();
}

void Stream::stop_reading(std::function<void()> then) {
  state_->on_stopped = std::move(then);
  state_->stream.cancel();
}

void Stream::write(std::string_view bytes) {
  if (state_->failed || bytes.empty()) return;
  state_->unsent += bytes;
  if (state_->sending.empty()) state_->send_more();
}

void Stream::flush(std::function<void()> then) {
  state_->on_flushed = std::move(then);
  asio::post(state_->stream.get_executor(), [state = state_] {
    if (state->sending.empty()) state->send_more();
  });
}

void Stream::end_output() { support::end_output(state_->stream.native_handle()); }

bool Stream::has_failed() const { return state_->failed; }
}  // namespace server
