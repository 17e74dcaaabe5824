// A blocking connection to the shared server, for all who are not yet, or never, on an event loop.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "server/daemon/packets.h"
#include "server/daemon/program_file.h"
#include "server/daemon/runtime_folder.h"

namespace server {
// Bounds all the waits of one operation.
class Deadline {
 public:
  explicit Deadline(std::stop_token stop = {}) : stop_(std::move(stop)) {}

  // Throws support::Error once the time is up or a stop is requested.
  void check() const;
  // Checks, and sleeps for a moment.
  void wait() const;

 private:
  std::stop_token stop_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The server's first words. Every build must be able to read them, to learn that the server is another.
struct Greeting {
  std::int64_t process_id = 0;
  ProgramFile program;
  bool on_demand = false;  // A front started it.
  bool serves_http = false;
  bool takes_handover = true;  // Its program can go on where another front left off.
  bool gives_reports = true;   // It answers the notes "report" and "reload".
};

[[nodiscard]] nlohmann::json greeting_note(const Greeting& greeting);

class BlockingSocket {
 public:
  // Nothing if no server listens, or it is just ending.
  [[nodiscard]] static std::optional<BlockingSocket> open(const RuntimeFolder& folder, const Deadline& deadline);

  [[nodiscard]] const Greeting& greeting() const { return greeting_; }

  // If the server has ended, that shows in `receive`.
  void send(const nlohmann::json& note) const;
  // Nothing once the socket is closed. Without a deadline, it waits for ever.
  [[nodiscard]] std::optional<nlohmann::json> receive(const Deadline* deadline = nullptr);
  // Ends a `receive` on another thread.
  void close() const;

  // The server says nothing after its greeting until it is spoken to, so no byte is lost.
  [[nodiscard]] Descriptor release() && { return Descriptor(link_->socket.release()); }

 private:
  struct Link {
    asio::io_context context;
    Socket socket{context};
  };

  BlockingSocket() = default;

  std::unique_ptr<Link> link_ = std::make_unique<Link>();
  PacketReader packets_;
  Greeting greeting_;
};
}  // namespace server
