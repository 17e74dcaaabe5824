#include "server/daemon/packets.h"

#include <cstdint>
#include <cstring>

namespace server {
namespace {
constexpr std::size_t packet_head_bytes = 1 + sizeof(std::uint32_t);
}  // namespace

std::string packet(Packet::Kind kind, std::string_view bytes) {
  std::string whole(packet_head_bytes, static_cast<char>(kind));
  const auto size = static_cast<std::uint32_t>(bytes.size());
  std::memcpy(&whole[1], &size, sizeof(size));
  return whole.append(bytes);
}

std::string note_packet(const nlohmann::json& note) {
  std::string bytes;
  nlohmann::json::to_cbor(note, bytes);
  return packet(Packet::Kind::note, bytes);
}

void PacketReader::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(read_, 0));
  buffer_ += bytes;
}

std::optional<Packet> PacketReader::next() {
  const std::string_view unread = std::string_view(buffer_).substr(read_);
  std::uint32_t size = 0;
  if (unread.size() < packet_head_bytes) return std::nullopt;
  std::memcpy(&size, &unread[1], sizeof(size));
  if (unread.size() - packet_head_bytes < size) return std::nullopt;
  read_ += packet_head_bytes + size;
  return Packet{static_cast<Packet::Kind>(unread[0]), std::string(unread.substr(packet_head_bytes, size))};
}
}  // namespace server

namespace settings {
void to_json(nlohmann::json& json, const Invocation& invocation) {
  json = {
      {"flags", invocation.flags}, {"folder", invocation.folder.string()}, {"variables", invocation.environment.all()}};
}

void from_json(const nlohmann::json& json, Invocation& invocation) {
  json.at("flags").get_to(invocation.flags);
  invocation.folder = json.at("folder").get<std::string>();
  invocation.environment = support::Environment(json.at("variables").get<support::Environment::Variables>());
}
}  // namespace settings
