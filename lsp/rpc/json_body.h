// JSON as it goes onto the wire.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lsp/rpc/rpc_error.h"
#include "support/json.h"

namespace lsp {
using support::Json;

// One line. A token's bytes, or a name from a file, need not be UTF-8.
[[nodiscard]] inline std::string json_body(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[nodiscard]] inline std::string rpc_body(Json message) {
  message["jsonrpc"] = "2.0";
  return json_body(message);
}

[[nodiscard]] inline Json error_reply(const Json& id, ErrorCode code, const std::string& message,
                                      support::ErrorKind kind = support::ErrorKind::other) {
  return {{"id", id},
          {"error", {{"code", static_cast<int>(code)}, {"message", message}, {"data", {{"kind", name_of(kind)}}}}}};
}
}  // namespace lsp
