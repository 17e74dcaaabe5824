#include "server/daemon/client.h"

#include <spdlog/spdlog.h>

namespace server {
Client::Client(const Server& server, Descriptor socket)
    : server_(server),
      loop_(support::while_alive(post_to(server.loop), alive_)),
      stream_(server.loop, std::move(socket)) {
  send(note_packet(greeting_note(server.greeting)));
  stream_.read([this](std::string_view bytes) { read(bytes); }, [this] { close(); });
}

void Client::log(const std::string& text) {
  if (connection_) send(note_packet({{"type", "log"}, {"text", text}}));
}

// Open requests are left for the front to answer. If they were answered from here they would read as cancelled, which
// the editor never asked for.
void Client::announce_exit(ExitReason reason) {
  if (connection_) send(note_packet({{"type", "farewell"}, {"reason", reason}}));
  is_silent_ = true;
  close();
}

void Client::read(std::string_view bytes) {
  if (is_closed_) return;
  packets_.feed(bytes);
  try {
    while (const std::optional<Packet> next = packets_.next()) {
      if (next->kind == Packet::Kind::note) take_note(next->note());
      if (next->kind == Packet::Kind::echo) send(packet(Packet::Kind::message, next->bytes));
      if (next->kind == Packet::Kind::message && connection_) connection_->receive(next->bytes);
    }
  } catch (const nlohmann::json::exception&) {
    spdlog::warn("a client sent what this server cannot read; restart the editor if foretype has been upgraded");
    close();
  }
}

void Client::take_note(const nlohmann::json& note) {
  const std::string type = note.at("type");
  if (connection_) return;
  if (proxy_) {
    proxy_->receive(note);
  } else if (type == "editor") {
    admit_editor(note);
  } else if (type == "borrow") {
    proxy_.emplace(server_.host, loop_, [this](const nlohmann::json& reply) { send(note_packet(reply)); }, note);
  } else if (type == "report" || type == "reload") {
    is_onlooker_ = true;
    if (type == "reload") server_.reload(note.at("invocation").get<settings::Invocation>());
    send(note_packet({{"type", "report"}, {"report", server_.report()}}));
  } else if (type == "stop") {
    server_.stop(note.at("reason").get<ExitReason>());
  } else if (type == "pause" || type == "resume") {
    type == "pause" ? server_.host.pause() : server_.host.resume();
    const auto done = [this] { send(note_packet({{"type", "done"}})); };
    type == "pause" ? server_.host.on_loader([loop = loop_, done] { loop(done); }) : done();
  }
}

// The front watches its editor itself.
void Client::admit_editor(const nlohmann::json& note) {
  failures_ = note.at("failures");
  lsp::Transport transport{.write = [this](const std::string& bytes) { send(packet(Packet::Kind::message, bytes)); },
                           .watch_editor = [](std::int64_t /*process*/) {},
                           .close = [this] { loop_([this] { close(); }); },
                           .restart =
                               [this] {
                                 if (server_.greeting.on_demand) server_.stop(ExitReason::stopped);
                               },
                           .log_file = server_.log_file,
                           .has_come_back = note.at("has_come_back")};
  connection_.emplace(server_.host, loop_, std::move(transport), note.at("invocation").get<settings::Invocation>());
}

void Client::send(const std::string& packets) {
  if (!is_silent_) stream_.write(packets);
}

void Client::close() {
  if (std::exchange(is_closed_, true)) return;
  connection_.reset();
  proxy_.reset();
  stream_.flush([this] { server_.remove(*this); });
}
}  // namespace server
