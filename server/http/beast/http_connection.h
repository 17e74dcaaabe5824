// One TCP connection: reads requests one after another, writes their answers, and notices when the client leaves.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>  // Boost 1.74's Asio needs it and does not include it.
// Keeps the formatter from sorting Asio above it.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "server/http/message.h"

namespace server::http {
namespace asio = boost::asio;
namespace beast = boost::beast;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// Lives for as long as it waits for the socket, or somebody owes it an answer.
class HttpConnection final : public Responder, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Tcp::socket socket, std::weak_ptr<Service> service);

  void read_request();
  // Answers without reading any further, and closes.
  void refuse(const Response& response);
  void close();
  [[nodiscard]] bool is_served() const { return socket_.is_open() && !is_refused_; }

  void send(const Response& response) override;
  void begin_events() override;
  void send_events(std::string_view events) override;
  void end_events(std::string_view last_events) override;
  void on_gone(std::function<void()> callback) override { exchange_.on_gone = std::move(callback); }

 private:
  enum class Phase { reading, working, streaming, answered };

  // One request and its answer.
  struct Exchange {
    Phase phase = Phase::reading;
    Request request;
    Headers headers;
    bool keeps_alive = false;
    bool takes_chunks = false;  // HTTP/1.0, which proxies speak, ends a stream by closing.
    bool wants_body = true;
    std::function<void()> on_gone;
  };

  void on_header();
  void on_body();
  void on_read_error(const ErrorCode& error);
  void watch();
  [[nodiscard]] std::string head(const Response& response, bool is_stream) const;
  [[nodiscard]] std::string chunk(std::string_view bytes) const;
  void write(std::string_view bytes);
  void write_more();
  void on_written();
  void after(std::chrono::seconds delay, void (HttpConnection::*action)());
  void ping() { send_events(": ping\n\n"); }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  std::weak_ptr<Service> service_;
  beast::flat_buffer received_;
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  Exchange exchange_;
  std::size_t watches_ = 0;  // Tells the current one from one that was cancelled too late.
  bool is_refused_ = false;
  bool is_lingering_ = false;
  std::string sending_;
  std::size_t sent_ = 0;
  std::string unsent_;
};
}  // namespace server::http
