#include "lsp/rpc/json_text.h"

#include <charconv>
#include <cstdint>
#include <string_view>

#include "lsp/rpc/rpc_error.h"
#include "support/text/utf8.h"

namespace lsp {
namespace {
constexpr std::string_view replacement_escape = "\\ufffd";
constexpr std::size_t escape_bytes = replacement_escape.size();

enum class Half { neither, high, low };

Half escaped_half(std::string_view json, std::size_t position) {
  const std::string_view escape = json.substr(position, escape_bytes);
  if (escape.size() < escape_bytes || !escape.starts_with("\\u")) return Half::neither;
  std::uint16_t unit = 0;
  std::from_chars(escape.data() + 2, escape.data() + escape_bytes, unit, 16);
  if (unit < 0xD800 || unit > 0xDFFF) return Half::neither;
  return unit < 0xDC00 ? Half::high : Half::low;
}

// Returns how many bytes to skip, from the backslash on.
std::size_t repair_escape(std::string& json, std::size_t position) {
  const Half half = escaped_half(json, position);
  if (half == Half::neither) return 2;
  if (half == Half::high && escaped_half(json, position + escape_bytes) == Half::low) return 2 * escape_bytes;
  json.replace(position, escape_bytes, replacement_escape);
  return escape_bytes;
}
}  // namespace

void check_depth_and_repair_surrogates(std::string& json) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t position = 0; position < json.size(); ++position) {
    const char byte = json[position];
    if (byte == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (byte == '\\') position += repair_escape(json, position) - 1;
    } else if ((byte == ']' || byte == '}') && depth > 0) {
      --depth;
    } else if ((byte == '[' || byte == '{') && ++depth > max_json_depth) {
      throw RpcError(ErrorCode::parse_error,
                     "a message's nesting is over the depth limit of " + std::to_string(max_json_depth),
                     "send flatter JSON");
    }
  }
}

std::optional<std::size_t> repair_utf8(std::string& text) {
  std::optional<std::size_t> first;
  std::size_t position = 0;
  while ((position += support::valid_utf8_length(std::string_view(text).substr(position))) < text.size()) {
    if (!first) first = position;
    text[position] = '?';
  }
  return first;
}
}  // namespace lsp
