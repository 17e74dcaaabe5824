// Requests and responses as plain data, so that only beast/ has to compile an HTTP library.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace server::http {
using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;  // HEAD arrives as GET.
  std::string path;
  std::string query;
  std::string host;
  std::optional<std::string> origin;
  std::string authorization;
  std::string requested_headers;  // Of a CORS preflight.
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  Headers headers;
};

// Answers one request, on the event loop: with `send`, or with `begin_events`, any `send_events` and `end_events`.
class Responder {
 public:
  virtual ~Responder() = default;

  virtual void send(const Response& response) = 0;
  virtual void begin_events() = 0;
  virtual void send_events(std::string_view events) = 0;
  virtual void end_events(std::string_view last_events) = 0;
  // Called if the client leaves before the answer is whole.
  virtual void on_gone(std::function<void()> callback) = 0;
};

// What a port serves.
class Service {
 public:
  virtual ~Service() = default;

  // These two see the request before its body is read. The headers go into whatever answer it gets.
  [[nodiscard]] virtual Headers headers_for(const Request& request) const = 0;
  [[nodiscard]] virtual std::optional<Response> refusal_of(const Request& request) const = 0;
  virtual void serve(Request request, const std::shared_ptr<Responder>& responder) = 0;
};
}  // namespace server::http
