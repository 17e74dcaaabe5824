// Cuts a stream of bytes into message bodies by their Content-Length headers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace lsp {
inline constexpr std::size_t max_body_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_header_line_bytes = 8 << 10;

[[nodiscard]] std::string frame(std::string_view body);

// What comes out does not depend on how the stream was split.
class FrameReader {
 public:
  void feed(std::string_view bytes);

  // The next whole body, if it has arrived. Throws RpcError once for a bad header, and then skips to the next
  // Content-Length line. That line cannot be part of a JSON string, since it ends in a raw line break.
  [[nodiscard]] std::optional<std::string> next();

  // What another reader must be fed to go on from here.
  [[nodiscard]] std::string unfinished() const;

 private:
  enum class Expecting { headers, body, fresh_start };

  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(read_); }
  // These say whether they got any further.
  bool read_header_line();
  bool skip_line();
  [[noreturn]] void give_up(const std::string& cause, const std::string& hint);

  std::string buffer_;
  std::size_t read_ = 0;
  Expecting expecting_ = Expecting::headers;
  bool saw_header_ = false;
  std::optional<std::size_t> body_bytes_;
};
}  // namespace lsp
