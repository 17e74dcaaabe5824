// The event loop: carries one connection's bytes over standard input and output.
#include "lsp/stdio_server.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <limits>
#include <optional>
#include <utility>  // Boost 1.74's Asio needs it and does not include it.
// Keeps the formatter from sorting Asio above it.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include "lsp/connection.h"
#include "lsp/model_host.h"

namespace lsp {
namespace {
namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::chrono::milliseconds editor_check_interval{500};
// How long an editor that has stopped reading can hold up our exit.
constexpr std::chrono::seconds last_write_limit{1};

bool process_exists(pid_t process) { return kill(process, 0) == 0 || errno == EPERM; }

// Asio makes a descriptor non-blocking, which a terminal's next user would inherit. This puts it back.
class StandardStream {
 public:
  StandardStream(asio::io_context& loop, int descriptor)
      : stream(loop, descriptor), flags_(fcntl(descriptor, F_GETFL)) {}
  ~StandardStream() { fcntl(stream.release(), F_SETFL, flags_); }

  asio::posix::stream_descriptor stream;

 private:
  int flags_;
};

class StdioServer {
 public:
  StdioServer(asio::io_context& loop, const Post& post, ModelHost& host, const std::vector<std::string>& flags)
      : loop_(loop), input_(loop, STDIN_FILENO), output_(loop, STDOUT_FILENO), timer_(loop) {
    Transport transport{.write = [this](const std::string& bytes) { write(bytes); },
                        .watch_editor = [this](std::int64_t process) { watch_editor(process); },
                        .close = [this, post] { post([this] { close(); }); }};
    connection_.emplace(host, post, std::move(transport), flags);
    read();
  }

  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  void read() {
    input_.stream.async_read_some(asio::buffer(received_), [this](const error_code& error, std::size_t bytes) {
      if (error || !connection_) return close();
      connection_->receive({received_.data(), bytes});
      read();
    });
  }

  void write(std::string_view bytes) {
    unsent_ += bytes;
    if (sending_.empty()) send_more();
  }

  void send_more() {
    sending_ = std::exchange(unsent_, {});
    if (sending_.empty()) return stop_if_done();
    asio::async_write(output_.stream, asio::buffer(sending_), [this](const error_code& error, std::size_t /*bytes*/) {
      if (!error) return send_more();
      close();
      loop_.stop();
    });
  }

  // An id that names no process now is from outside our container, and can tell us nothing.
  void watch_editor(std::int64_t process) {
    if (process <= 0 || process > std::numeric_limits<pid_t>::max()) return;
    if (process_exists(static_cast<pid_t>(process))) check_editor_later(static_cast<pid_t>(process));
  }

  void check_editor_later(pid_t process) {
    timer_.expires_after(editor_check_interval);
    timer_.async_wait([this, process](const error_code& error) {
      if (error || !connection_) return;
      if (!process_exists(process)) return close();
      check_editor_later(process);
    });
  }

  void close() {
    if (!connection_) return;
    exit_code_ = connection_->was_shut_down() ? 0 : 1;
    connection_.reset();
    timer_.expires_after(last_write_limit);
    timer_.async_wait([this](const error_code& /*error*/) { loop_.stop(); });
    stop_if_done();
  }

  void stop_if_done() {
    if (!connection_ && sending_.empty()) loop_.stop();
  }

  asio::io_context& loop_;
  StandardStream input_;
  StandardStream output_;
  asio::steady_timer timer_;
  std::array<char, 64 << 10> received_{};
  std::string sending_;
  std::string unsent_;
  int exit_code_ = 1;
  std::optional<Connection> connection_;
};

template <class Context>
Post post_to(Context& context) {
  return [&context](std::function<void()> task) { asio::post(context, std::move(task)); };
}
}  // namespace

int serve_stdio(const std::vector<std::string>& flags) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed output is then an error like any other.
  asio::io_context loop;
  asio::thread_pool loader(1);
  int exit_code = 1;
  {
    ModelHost host(post_to(loop), post_to(loader), engine::load_engine);
    StdioServer server(loop, post_to(loop), host, flags);
    loop.run();
    exit_code = server.exit_code();
  }
  // The loader frees the model, which lets the engine finish a file that it is saving.
  loader.join();
  return exit_code;
}
}  // namespace lsp
