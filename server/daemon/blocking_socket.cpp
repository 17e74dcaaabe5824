#include "server/daemon/blocking_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "support/error.h"

namespace server {
void Deadline::check() const {
  constexpr std::chrono::seconds limit{30};
  if (!stop_.stop_requested() && std::chrono::steady_clock::now() - start_ < limit) return;
  throw support::Error("the shared server has not answered for 30 s", "end the process `foretype serve` by hand");
}

void Deadline::wait() const {
  check();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

nlohmann::json greeting_note(const Greeting& greeting) {
  return {{"type", "greeting"},
          {"process", greeting.process_id},
          {"path", greeting.program.path},
          {"version", greeting.program.version},
          {"written", greeting.program.written},
          {"on_demand", greeting.on_demand},
          {"http", greeting.serves_http}};
}

std::optional<BlockingSocket> BlockingSocket::open(const RuntimeFolder& folder, const Deadline& deadline) {
  BlockingSocket socket(folder.connect());
  const std::optional<nlohmann::json> note = socket.socket_ ? socket.receive(&deadline) : std::nullopt;
  if (!note) return std::nullopt;
  socket.greeting_ = {note->at("process"),
                      {note->at("path"), note->at("version"), note->at("written")},
                      note->at("on_demand"),
                      note->at("http")};
  return socket;
}

void BlockingSocket::send(const nlohmann::json& note) const {
  const std::string bytes = note_packet(note);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

std::optional<nlohmann::json> BlockingSocket::receive(const Deadline* deadline) {
  std::array<char, 64 << 10> bytes;
  while (true) {
    if (const std::optional<Packet> packet = packets_.next()) return packet->note();
    if (deadline != nullptr) deadline->check();
    pollfd wanted{.fd = socket_.get(), .events = POLLIN};
    if (::poll(&wanted, 1, deadline != nullptr ? 50 : -1) <= 0) continue;
    const ssize_t count = ::read(socket_.get(), bytes.data(), bytes.size());
    if (count <= 0) return std::nullopt;
    packets_.feed({bytes.data(), static_cast<std::size_t>(count)});
  }
}

void BlockingSocket::close() const { ::shutdown(socket_.get(), SHUT_RDWR); }
}  // namespace server
