#include "lsp/rpc/framing.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "lsp/rpc/rpc_error.h"
#include "support/text/ascii.h"

namespace lsp {
namespace {
constexpr std::string_view length_name = "content-length:";
constexpr std::size_t longest_length_line = 64;
constexpr const char* how_to_frame =
    "start each message with 'Content-Length: N' and a blank line, where N counts bytes";

bool is_header(std::string_view line) {
  const std::size_t name_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_");
  return name_end != 0 && name_end != std::string_view::npos && line[name_end] == ':';
}
}  // namespace

std::string frame(std::string_view body) { return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body); }

std::string FrameReader::unfinished() const {
  std::string headers;
  if (expecting_ != Expecting::fresh_start && body_bytes_)
    headers = "Content-Length: " + std::to_string(*body_bytes_) + "\r\n";
  if (expecting_ == Expecting::body) headers += "\r\n";
  return headers.append(unread());
}

void FrameReader::feed(std::string_view bytes) {
  buffer_.erase(0, read_);
  read_ = 0;
  buffer_ += bytes;
}

std::optional<std::string> FrameReader::next() {
  while (expecting_ != Expecting::body) {
    if (!(expecting_ == Expecting::headers ? read_header_line() : skip_line())) return std::nullopt;
  }
  if (unread().size() < *body_bytes_) return std::nullopt;

  std::string body(unread().substr(0, *body_bytes_));
  read_ += body.size();
  expecting_ = Expecting::headers;
  saw_header_ = false;
  body_bytes_.reset();
  return body;
}

bool FrameReader::read_header_line() {
  const std::size_t line_end = unread().substr(0, max_header_line_bytes).find('\n');
  if (line_end == std::string_view::npos) {
    if (unread().size() < max_header_line_bytes) return false;
    give_up(fmt::format("a header line is over the limit of {} KiB", max_header_line_bytes >> 10), how_to_frame);
  }

  const std::string line = support::lower_case(support::trim(unread().substr(0, line_end)));
  // A line that is no header stays unread: the next message may start on it.
  if (!line.empty() && !is_header(line)) give_up("a message starts with something that is not a header", how_to_frame);
  read_ += line_end + 1;

  if (line.empty()) {
    if (saw_header_ && !body_bytes_) give_up("a message has no Content-Length header", how_to_frame);
    if (saw_header_) expecting_ = Expecting::body;
    return true;
  }
  saw_header_ = true;
  if (!line.starts_with(length_name)) return true;

  const std::string_view digits = support::trim(std::string_view(line).substr(length_name.size()));
  std::size_t bytes = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), bytes);
  if (error == std::errc::result_out_of_range || bytes > max_body_bytes) {
    give_up(fmt::format("a message is over the limit of {} MiB", max_body_bytes >> 20),
            "send less at once, and keep documents of that size from the server");
  }
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    give_up("a message's Content-Length is not a whole number", how_to_frame);
  }
  body_bytes_ = bytes;
  return true;
}

bool FrameReader::skip_line() {
  const std::size_t line_end = unread().find('\n');
  const std::string_view line = unread().substr(0, line_end);
  const std::size_t tail_start = line.size() - std::min(line.size(), longest_length_line);
  if (line_end == std::string_view::npos) {
    read_ += tail_start;
    return false;
  }

  const std::string tail = support::lower_case(support::trim(line.substr(tail_start)));
  const std::string_view before_digits = std::string_view(tail).substr(0, tail.find_last_not_of("0123456789") + 1);
  if (before_digits.size() < tail.size() && support::trim(before_digits).ends_with(length_name)) {
    read_ += tail_start + support::lower_case(line.substr(tail_start)).rfind(length_name);
    expecting_ = Expecting::headers;
  } else {
    read_ += line_end + 1;
  }
  return true;
}

void FrameReader::give_up(const std::string& cause, const std::string& hint) {
  expecting_ = Expecting::fresh_start;
  saw_header_ = false;
  body_bytes_.reset();
  throw RpcError(ErrorCode::parse_error, cause, hint);
}
}  // namespace lsp
