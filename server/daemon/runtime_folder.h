// The private folder in which a user's processes find each other: the socket, two locks, the log and the pause.
#pragma once

#include <sys/un.h>

#include <filesystem>
#include <optional>
#include <string>

#include "server/daemon/descriptor.h"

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

  // Empty if no server listens.
  [[nodiscard]] Descriptor connect() const;
  // For the holder of the server's lock.
  [[nodiscard]] Descriptor listen() const;
  [[nodiscard]] bool has_socket() const;
  void remove_socket() const;

  // Empty if another holds it.
  [[nodiscard]] Descriptor try_lock(Lock lock) const;

  [[nodiscard]] bool is_paused() const;
  void set_paused(bool paused) const;

  [[nodiscard]] std::filesystem::path log_file() const { return path_ / "server.log"; }
  // For appending. A log that has grown large is started afresh.
  [[nodiscard]] Descriptor open_log() const;

 private:
  [[nodiscard]] sockaddr_un address() const;
  [[nodiscard]] Descriptor open_file(const char* name, int flags) const;
  [[nodiscard]] bool has_file(const char* name) const;

  std::filesystem::path path_;
  Descriptor folder_;
};
}  // namespace server
