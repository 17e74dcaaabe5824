// One connection to the shared server's socket: an editor's front, or a command.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lsp/connection.h"
#include "server/daemon/blocking_socket.h"
#include "server/daemon/engine_proxy.h"
#include "server/daemon/stream.h"

namespace server {
// Belongs to the event loop's thread.
class Client {
 public:
  struct Server {
    asio::io_context& loop;
    host::ModelHost& host;
    Greeting greeting;
    std::optional<std::string> log_file;
    std::function<void(ExitReason reason)> stop;  // It must not destroy the client there and then.
    std::function<void(const Client&)> remove;
    std::function<nlohmann::json()> report;
    std::function<void(const settings::Invocation& command)> reload;
  };

  Client(const Server& server, Descriptor socket);
  Client(Client&&) = delete;

  // Only editors hear of these. After `announce_exit`, the client is removed.
  void log(const std::string& text);
  void announce_exit(ExitReason reason);

  // Null for a command.
  [[nodiscard]] lsp::Connection* editor() { return connection_ ? &*connection_ : nullptr; }
  // Whether it came for a report, which is no reason for the server to stay.
  [[nodiscard]] bool is_onlooker() const { return is_onlooker_; }
  // How many servers have failed this editor lately.
  [[nodiscard]] std::size_t failures() const { return failures_; }

 private:
  void read(std::string_view bytes);
  void take_note(const nlohmann::json& note);
  void admit_editor(const nlohmann::json& note);
  void send(const std::string& packets);
  void close();

  const Server& server_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  support::Post loop_;  // Drops what comes up once the client has gone.
  Stream stream_;
  PacketReader packets_;
  bool is_closed_ = false;
  bool is_silent_ = false;
  bool is_onlooker_ = false;
  std::size_t failures_ = 0;
  std::optional<lsp::Connection> connection_;
  std::optional<EngineProxy> proxy_;
};
}  // namespace server
