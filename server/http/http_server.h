// The OpenAI API on a TCP port, over the process's models.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace boost::asio {
class io_context;
}

namespace host {
class ModelHost;
}
namespace settings {
struct Settings;
}

namespace server {
namespace http {
class Api;
class Port;
}  // namespace http

// Belongs to the event loop's thread. The host must outlive it, and the loop must outlive the host's engines.
class HttpServer {
 public:
  // Listens at once, and logs where. `address` is HOST:PORT. Throws support::Error if it is malformed or taken, or if
  // it is not loopback and the settings hold no key.
  HttpServer(boost::asio::io_context& loop, host::ModelHost& host, std::string_view address,
             const settings::Settings& settings);
  // Ends the requests that are under way, each with an error.
  ~HttpServer();

  // Throws what the constructor would, and keeps nothing open.
  static void check(std::string_view address, const settings::Settings& settings);

  // Such as "http://127.0.0.1:8012", with the port that was really bound.
  [[nodiscard]] const std::string& url() const;

 private:
  std::unique_ptr<http::Port> port_;
  std::shared_ptr<http::Api> api_;
};
}  // namespace server
