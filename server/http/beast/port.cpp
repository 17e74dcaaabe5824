#include "server/http/beast/port.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>  // Boost 1.74's Asio needs it and does not include it.
// Keeps the formatter from sorting Asio above it.
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/http/api_error.h"
#include "server/http/beast/http_connection.h"
#include "server/http/http_limits.h"

namespace server::http {
namespace {
// Clients try 127.0.0.1 for `localhost`, and not all of them try ::1.
Tcp::endpoint resolve(asio::io_context& loop, const Address& address) {
  ErrorCode error;
  const auto found =
      Tcp::resolver(loop).resolve(address.host, std::to_string(address.port), Tcp::resolver::numeric_service, error);
  if (error || found.empty()) {
    throw support::Error(fmt::format("the host '{}' is unknown ({})", address.host, error.message()),
                         "give an address of this machine, such as 127.0.0.1");
  }
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint();
  }
  return found.begin()->endpoint();
}

std::string host_and_port(const Tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? '[' + host + ']' : host, endpoint.port());
}
}  // namespace

struct Port::Listener : std::enable_shared_from_this<Listener> {
  explicit Listener(asio::io_context& context) : loop(context), acceptor(context), timer(context) {}

  void accept() {
    acceptor.async_accept([weak = weak_from_this()](const ErrorCode& error, Tcp::socket socket) {
      const std::shared_ptr<Listener> self = weak.lock();
      if (!self) return;
      if (error) return self->accept_later();
      self->admit(std::move(socket));
      self->accept();
    });
  }

  // Such as when the process has no descriptor left, which trying again at once would not fix.
  void accept_later() {
    timer.expires_after(std::chrono::milliseconds(100));
    timer.async_wait([weak = weak_from_this()](const ErrorCode& /*error*/) {
      if (const std::shared_ptr<Listener> self = weak.lock()) self->accept();
    });
  }

  void admit(Tcp::socket socket) {
    std::erase_if(clients, [](const std::weak_ptr<HttpConnection>& client) { return client.expired(); });
    // A refusal holds a descriptor for a moment too.
    if (clients.size() >= 4 * max_connections) return;
    const auto served = std::ranges::count_if(clients, [](const auto& client) { return client.lock()->is_served(); });
    const auto client = std::make_shared<HttpConnection>(std::move(socket), service);
    clients.push_back(client);
    if (std::cmp_less(served, max_connections)) return client->read_request();
    client->refuse(error_response(ApiError({429, "too_many_connections"},
                                           fmt::format("the limit of {} connections is reached", max_connections),
                                           "close some, or try again shortly")));
  }

  asio::io_context& loop;
  Tcp::acceptor acceptor;
  asio::steady_timer timer;
  asio::thread_pool worker{1};
  std::string url;
  std::weak_ptr<Service> service;
  std::vector<std::weak_ptr<HttpConnection>> clients;
};

Port::Port(asio::io_context& loop, const Address& address, bool has_key) : listener_(std::make_shared<Listener>(loop)) {
  const Tcp::endpoint endpoint = resolve(loop, address);
  if (!has_key && !endpoint.address().is_loopback()) {
    throw support::Error(fmt::format("other machines could reach {}, and no API key is set", host_and_port(endpoint)),
                         "set server.api_key or FORETYPE_API_KEY, or listen on 127.0.0.1");
  }
  try {
    listener_->acceptor = Tcp::acceptor(loop, endpoint);
  } catch (const boost::system::system_error& error) {
    throw support::Error(fmt::format("cannot listen on {} ({})", host_and_port(endpoint), error.code().message()),
                         "choose a free port on an address of this machine");
  }
  listener_->url = "http://" + host_and_port(listener_->acceptor.local_endpoint());
}

Port::~Port() {
  for (const std::weak_ptr<HttpConnection>& weak : listener_->clients) {
    if (const std::shared_ptr<HttpConnection> client = weak.lock()) client->close();
  }
}

void Port::serve(std::weak_ptr<Service> service) {
  listener_->service = std::move(service);
  listener_->accept();
}

const std::string& Port::url() const { return listener_->url; }

support::Post Port::loop() const {
  return [&loop = listener_->loop](std::function<void()> task) { asio::post(loop, std::move(task)); };
}

support::Post Port::worker() const {
  return [&worker = listener_->worker](std::function<void()> task) { asio::post(worker, std::move(task)); };
}
}  // namespace server::http
