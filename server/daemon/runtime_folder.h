// The private folder in which a user's processes find each other: the socket, two locks, the log and the pause.
#pragma once

#include <filesystem>
#include <string>
#include "server/daemon/asio.h"
#include "support/os/private_folder.h"

namespace server {
// Its methods throw support::Error for what a second try would not fix.
class RuntimeFolder {
 public:
  enum class Lock {
    start,   // Held by whoever starts, replaces or stops the server.
    server,  // Held by the server until its models are freed.
  };

  // Creates it, and makes sure that it is this user's alone.
  RuntimeFolder();

  // False if no server listens.
  [[nodiscard]] bool connect(Socket& socket) const;
  // For the holder of the server's lock.
  void listen(Acceptor& acceptor) const;
  [[nodiscard]] bool has_socket() const;
  void remove_socket() const;

  // Empty if another holds it.
  [[nodiscard]] Descriptor try_lock(Lock lock) const;

  [[nodiscard]] bool is_paused() const;
  void set_paused(bool paused) const;

  [[nodiscard]] std::filesystem::path log_file() const { return folder_.path() / "server.log"; }
  // For appending. A log that has grown large is started afresh.
  [[nodiscard]] Descriptor open_log() const;

 private:
  support::PrivateFolder folder_;
};
}  // namespace server
