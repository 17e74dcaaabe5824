#include "server/daemon/blocking_socket.h"

#include <array>
#include <csignal>
#include <thread>

#include "support/error.h"
#include "support/os/system.h"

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
          {"http", greeting.serves_http},
          {"handover", greeting.takes_handover},
          {"reports", greeting.gives_reports}};
}

std::optional<BlockingSocket> BlockingSocket::open(const RuntimeFolder& folder, const Deadline& deadline) {
  BlockingSocket socket;
  if (!folder.connect(socket.link_->socket)) return std::nullopt;
  support::signal_peer_if_stopped(socket.link_->socket.native_handle(), SIGCONT);
  const std::optional<nlohmann::json> note = socket.receive(&deadline);
  if (!note) return std::nullopt;
  socket.greeting_ = {note->at("process"),
                      {note->at("path"), note->at("version"), note->at("written")},
                      note->at("on_demand"),
                      note->at("http"),
                      note->value("handover", false),
                      note->value("reports", false)};
  return socket;
}

void BlockingSocket::send(const nlohmann::json& note) const {
  boost::system::error_code shows_in_receive;
  asio::write(link_->socket, asio::buffer(note_packet(note)), shows_in_receive);
}

std::optional<nlohmann::json> BlockingSocket::receive(const Deadline* deadline) {
  std::array<char, 64 << 10> bytes;
  while (true) {
    if (const std::optional<Packet> packet = packets_.next()) return packet->note();
    if (deadline != nullptr) {
      link_->context.restart();
      link_->socket.async_wait(Socket::wait_read, [](const boost::system::error_code& /*error*/) {});
      while (link_->context.run_one_for(std::chrono::milliseconds(50)) == 0) deadline->check();
    }
    boost::system::error_code error;
    const std::size_t count = link_->socket.read_some(asio::buffer(bytes), error);
    if (error && error != asio::error::interrupted) return std::nullopt;
    packets_.feed({bytes.data(), count});
  }
}

void BlockingSocket::close() const {
  boost::system::error_code is_closed_already;
  std::ignore = link_->socket.shutdown(Socket::shutdown_both, is_closed_already);
}
}  // namespace server
