// Listens on a TCP port, and speaks HTTP/1.1 to whoever connects.
#pragma once

#include <memory>
#include <string>

#include "server/http/access.h"
#include "server/http/message.h"
#include "support/post.h"

namespace boost::asio {
class io_context;
}

namespace server::http {
// Belongs to the event loop's thread.
class Port {
 public:
  // Throws support::Error, and binds nothing, if the address is not loopback and `has_key` is false.
  Port(boost::asio::io_context& loop, const Address& address, bool has_key);
  // Closes every connection.
  ~Port();

  // Requests are answered for as long as the service lives.
  void serve(std::weak_ptr<Service> service);
  [[nodiscard]] const std::string& url() const;

  // Good for as long as the loop lives.
  [[nodiscard]] support::Post loop() const;
  // A thread for what would hold up the loop. It ends with the port, and drops what it has not begun.
  [[nodiscard]] support::Post worker() const;

 private:
  struct Listener;
  std::shared_ptr<Listener> listener_;
};
}  // namespace server::http
