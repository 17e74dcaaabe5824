// From an editor's bytes to JSON. The input's first byte is the size of the pieces in which the rest arrives.
#include "lsp/rpc/framing.h"

#include <nlohmann/json.hpp>

#include "lsp/rpc/json_text.h"
#include "lsp/rpc/rpc_error.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
struct Framed {
  std::vector<std::string> bodies;
  std::vector<std::string> errors;

  bool operator==(const Framed&) const = default;
};

Framed read_in_pieces(std::string_view stream, std::size_t piece) {
  Framed framed;
  lsp::FrameReader reader;
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    reader.feed(stream.substr(at, piece));
    for (bool more = true; more;) {
      try {
        const auto body = reader.next();
        more = body.has_value();
        if (body) framed.bodies.push_back(*body);
      } catch (const lsp::RpcError& error) {
        framed.errors.emplace_back(error.what());
      }
    }
  }
  return framed;
}

bool is_json(std::string body) {
  const std::string sent = body;
  lsp::repair_utf8(body);
  try {
    lsp::check_depth_and_repair_surrogates(body);
  } catch (const lsp::RpcError&) {
    return false;
  }
  require(body.size() == sent.size(), "fixing moves no text");
  const auto shallow = [](int depth, auto, auto&) {
    require(depth <= static_cast<int>(lsp::max_json_depth), "nothing deeper than the limit reaches the parser");
    return true;
  };
  const bool parsed = !nlohmann::json::parse(body, shallow, /*allow_exceptions=*/false).is_discarded();
  // The parser stops at a zero byte, and so calls anything after one sound.
  if (sent.find('\0') == sent.npos && nlohmann::json::accept(sent)) require(body == sent, "sound JSON is unchanged");
  return parsed;
}

bool run_framing(std::string_view input) {
  if (input.size() < 2) return false;
  const std::string_view stream = input.substr(1);
  const Framed whole = read_in_pieces(stream, stream.size());
  require(read_in_pieces(stream, 1 + static_cast<unsigned char>(input[0])) == whole, "the splits make no difference");
  bool accepted = false;
  for (const std::string& body : whole.bodies) accepted |= is_json(body);
  return accepted;
}

std::vector<std::string> streams() {
  const std::string hello = lsp::frame(R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"a":[1,{}]}})");
  const std::string deepest = std::string(lsp::max_json_depth, '[') + std::string(lsp::max_json_depth, ']');
  return {"\1" + hello + hello,
          "\7content-type: x; charset=utf-8\ncontent-length:2\n\n{}",
          "\3stray output " + hello,
          "\2Content-Length: 99999999999999999999\r\n\r\n" + hello,
          "\2Content-Length: 67108865\r\n\r\n" + hello,
          "\2Content-Length: -1\r\n\r\nX: 1\r\n\r\n" + hello,
          "\xFF" + std::string(lsp::max_header_line_bytes, 'x') + hello,
          "\5" + lsp::frame("[\"\\ud83d\\ude00 \\ud83d \\\\ \xF0\x9F\x98\x80 \xED\xA0\x80 \xFF\"]"),
          "\5" + lsp::frame(deepest) + lsp::frame("[" + deepest + "]")};
}
}  // namespace

const Target framing{"framing", streams, run_framing};
}  // namespace fuzz
