#include "server/http/beast/http_connection.h"

#include <fmt/core.h>

#include <boost/beast/http/read.hpp>

#include "lsp/documents/uri.h"
#include "server/http/api_error.h"
#include "server/http/http_limits.h"

namespace server::http {
namespace {
using Field = beast::http::field;

// Closing on a client that is still sending would reset the connection, and it would never see its answer.
constexpr std::chrono::seconds linger_limit{5};
// For what has been received and not parsed. Beast sets no other bound on a chunk's first line.
constexpr std::size_t buffer_bytes = 4 * max_header_bytes;

std::string text_of(beast::string_view view) { return {view.data(), view.size()}; }

Request plain_request(const beast::http::request_header<>& header) {
  const std::string target = text_of(header.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request{.method = header.method() == beast::http::verb::head ? "GET" : text_of(header.method_string()),
                  .path = lsp::percent_decoded(target.substr(0, mark)),
                  .query = lsp::percent_decoded(target.substr(std::min(mark + 1, target.size()))),
                  .host = text_of(header[Field::host]),
                  .authorization = text_of(header[Field::authorization]),
                  .requested_headers = text_of(header[Field::access_control_request_headers])};
  if (header.count(Field::origin) > 0) request.origin = text_of(header[Field::origin]);
  return request;
}

Response body_too_large() {
  return error_response(ApiError({413, "request_too_large"},
                                 fmt::format("the body is over the limit of {} MiB", max_body_bytes >> 20),
                                 "send a shorter prompt"));
}
}  // namespace

HttpConnection::HttpConnection(Tcp::socket socket, std::weak_ptr<Service> service)
    : socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      service_(std::move(service)),
      received_(buffer_bytes) {
  ErrorCode ignored;  // The first read finds out that the client has left.
  std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
  std::ignore = socket_.non_blocking(true, ignored);
  received_.reserve(max_header_bytes);
}

void HttpConnection::read_request() {
  exchange_ = {};
  parser_.emplace();
  parser_->header_limit(max_header_bytes);
  parser_->body_limit(UINT64_MAX);  // Until `on_header`, whose refusal a web page can read.
  after(patience, &HttpConnection::close);
  beast::http::async_read_header(socket_, received_, *parser_,
                                 [self = shared_from_this()](const ErrorCode& error, std::size_t /*bytes*/) {
                                   error ? self->on_read_error(error) : self->on_header();
                                 });
}

void HttpConnection::on_header() {
  const std::shared_ptr<Service> service = service_.lock();
  if (!service || !socket_.is_open()) return close();
  const auto& message = parser_->get();
  exchange_.request = plain_request(message);
  exchange_.headers = service->headers_for(exchange_.request);
  exchange_.keeps_alive = message.keep_alive();
  exchange_.takes_chunks = message.version() >= 11;
  exchange_.wants_body = message.method() != beast::http::verb::head;
  if (const std::optional<Response> refusal = service->refusal_of(exchange_.request)) return refuse(*refusal);
  if (parser_->content_length().value_or(0) > max_body_bytes) return refuse(body_too_large());
  parser_->body_limit(max_body_bytes);

  if (beast::iequals(message[Field::expect], "100-continue")) write("HTTP/1.1 100 Continue\r\n\r\n");
  after(patience, &HttpConnection::close);
  beast::http::async_read(socket_, received_, *parser_,
                          [self = shared_from_this()](const ErrorCode& error, std::size_t /*bytes*/) {
                            error ? self->on_read_error(error) : self->on_body();
                          });
}

void HttpConnection::on_body() {
  const std::shared_ptr<Service> service = service_.lock();
  if (!service || !socket_.is_open()) return close();
  exchange_.request.body = std::move(parser_->get().body());
  exchange_.phase = Phase::working;
  timer_.expires_at(asio::steady_timer::time_point::max());
  watch();
  service->serve(std::move(exchange_.request), shared_from_this());
}

void HttpConnection::on_read_error(const ErrorCode& error) {
  using Error = beast::http::error;
  const bool is_of_syntax = error.category() == make_error_code(Error::bad_method).category();
  if (!is_of_syntax || error == Error::end_of_stream || error == Error::partial_message) return close();
  if (error == Error::body_limit) return refuse(body_too_large());
  if (error == Error::header_limit) {
    return refuse(error_response(ApiError({431, "header_too_large"},
                                          fmt::format("the header is over the limit of {} KiB", max_header_bytes >> 10),
                                          "send fewer or shorter fields")));
  }
  refuse(error_response(ApiError({400, "bad_http"}, fmt::format("the request is not HTTP ({})", error.message()),
                                 "speak HTTP/1.1, without TLS")));
}

// Reading is the only way to learn that the client has left. What it sends meanwhile is its next request.
void HttpConnection::watch() {
  socket_.async_wait(Tcp::socket::wait_read, [this, self = shared_from_this(), number = ++watches_](ErrorCode error) {
    if (number != watches_) return;
    if (is_lingering_) received_.clear();
    if (received_.size() == buffer_bytes) return;
    if (!error) received_.commit(socket_.read_some(received_.prepare(buffer_bytes - received_.size()), error));
    error&& error != asio::error::would_block ? close() : watch();
  });
}

void HttpConnection::refuse(const Response& response) {
  is_refused_ = true;
  exchange_.keeps_alive = false;
  send(response);
}

void HttpConnection::close() {
  ErrorCode ignored;
  std::ignore = socket_.close(ignored);
  timer_.cancel();
  if (const auto on_gone = std::exchange(exchange_.on_gone, nullptr)) on_gone();
}

void HttpConnection::send(const Response& response) {
  exchange_.phase = Phase::answered;
  exchange_.on_gone = nullptr;
  write(head(response, false).append(exchange_.wants_body ? std::string_view(response.body) : ""));
}

void HttpConnection::begin_events() {
  exchange_.phase = Phase::streaming;
  exchange_.keeps_alive = exchange_.keeps_alive && exchange_.takes_chunks;
  write(head({.content_type = "text/event-stream; charset=utf-8", .headers = {{"X-Accel-Buffering", "no"}}}, true));
}

void HttpConnection::send_events(std::string_view events) { write(chunk(events)); }

void HttpConnection::end_events(std::string_view last_events) {
  exchange_.phase = Phase::answered;
  exchange_.on_gone = nullptr;
  write(chunk(last_events).append(exchange_.takes_chunks ? chunk("") : ""));
}

std::string HttpConnection::head(const Response& response, bool is_stream) const {
  const beast::string_view reason = beast::http::obsolete_reason(beast::http::int_to_status(response.status));
  std::string text = fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\nConnection: {}\r\n",
                                 response.status, text_of(reason), response.content_type,
                                 exchange_.keeps_alive ? "keep-alive" : "close");
  if (!is_stream) text += fmt::format("Content-Length: {}\r\n", response.body.size());
  if (is_stream && exchange_.takes_chunks) text += "Transfer-Encoding: chunked\r\n";
  for (const Headers* headers : {&exchange_.headers, &response.headers}) {
    for (const auto& [name, value] : *headers) text += fmt::format("{}: {}\r\n", name, value);
  }
  return text.append("\r\n");
}

std::string HttpConnection::chunk(std::string_view bytes) const {
  return exchange_.takes_chunks ? fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes) : std::string(bytes);
}

void HttpConnection::write(std::string_view bytes) {
  unsent_ += bytes;
  if (sending_.empty()) write_more();
}

void HttpConnection::write_more() {
  if (!socket_.is_open()) return;
  if (sent_ == sending_.size()) {
    sending_ = std::exchange(unsent_, {});
    sent_ = 0;
  }
  if (sending_.empty()) return on_written();
  after(patience, &HttpConnection::close);
  socket_.async_write_some(asio::buffer(sending_) + sent_,
                           [this, self = shared_from_this()](const ErrorCode& error, std::size_t bytes) {
                             sent_ += bytes;
                             error ? close() : write_more();
                           });
}

void HttpConnection::on_written() {
  if (exchange_.phase == Phase::working) timer_.expires_at(asio::steady_timer::time_point::max());
  if (exchange_.phase == Phase::streaming) after(ping_interval, &HttpConnection::ping);
  if (exchange_.phase != Phase::answered) return;
  ErrorCode ignored;
  ++watches_;
  std::ignore = socket_.cancel(ignored);
  if (exchange_.keeps_alive) return read_request();
  is_lingering_ = true;
  std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored);
  after(linger_limit, &HttpConnection::close);
  watch();
}

// In place of whatever was due before, even if its time has just come.
void HttpConnection::after(std::chrono::seconds delay, void (HttpConnection::*action)()) {
  timer_.expires_after(delay);
  timer_.async_wait([this, self = shared_from_this(), action, due = timer_.expiry()](const ErrorCode& error) {
    if (!error && timer_.expiry() == due) (this->*action)();
  });
}
}  // namespace server::http
