// What travels on the server's socket. Apart from the greeting, both ends are of the same version.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "settings/invocation.h"

namespace server {
// One byte for its kind, four for the length, and the bytes.
struct Packet {
  enum class Kind : char {
    message = 'm',  // One LSP message, with its header.
    echo = 'e',     // One from the front to its own editor, which the server sends back to keep it in order.
    note = 'n',     // An object with a "type", as CBOR, since a path need not be UTF-8.
  };

  // Throws nlohmann::json::exception.
  [[nodiscard]] nlohmann::json note() const { return nlohmann::json::from_cbor(bytes); }

  Kind kind;
  std::string bytes;
};

[[nodiscard]] std::string packet(Packet::Kind kind, std::string_view bytes);
[[nodiscard]] std::string note_packet(const nlohmann::json& note);

class PacketReader {
 public:
  void feed(std::string_view bytes);
  [[nodiscard]] std::optional<Packet> next();

 private:
  std::string buffer_;
  std::size_t read_ = 0;
};

// Why a server ends.
enum class ExitReason {
  stopped,   // A front starts another once it is needed.
  idle,      // Likewise, but not for a request that would not wake an idle model.
  replaced,  // A front goes to another at once.
  lost_gpu,  // Likewise, and it counts as a failure.
};
NLOHMANN_JSON_SERIALIZE_ENUM(ExitReason, {{ExitReason::stopped, "stopped"},
                                          {ExitReason::idle, "idle"},
                                          {ExitReason::replaced, "replaced"},
                                          {ExitReason::lost_gpu, "lost_gpu"}})
}  // namespace server

namespace settings {
void to_json(nlohmann::json& json, const Invocation& invocation);
void from_json(const nlohmann::json& json, Invocation& invocation);
}  // namespace settings
