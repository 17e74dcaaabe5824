// A failure that is sent back as a JSON-RPC error.
#pragma once

#include <string>

#include "support/error.h"

namespace lsp {
enum class ErrorCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  server_not_initialized = -32002,
  request_cancelled = -32800,
  request_failed = -32803,
};

class RpcError : public support::Error {
 public:
  RpcError(ErrorCode code, const std::string& cause, const std::string& hint) : Error(cause, hint), code_(code) {}

  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};
}  // namespace lsp
