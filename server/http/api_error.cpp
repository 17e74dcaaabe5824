#include "server/http/api_error.h"

#include "completion/raw/raw_job.h"
#include "lsp/rpc/json_body.h"

namespace server::http {
using support::Json;

namespace {
const char* error_type(int status) {
  if (status == 401) return "authentication_error";
  if (status == 403) return "permission_error";
  if (status == 429) return "rate_limit_error";
  return status >= 500 ? "server_error" : "invalid_request_error";
}
}  // namespace

Response error_response(const ApiError::Kind& kind, const std::string& message) {
  Json body;
  Json& error = body["error"];
  error["message"] = message;
  error["type"] = error_type(kind.status);
  error["param"] = kind.parameter.empty() ? Json() : Json(kind.parameter);
  error["code"] = kind.code;
  Response response{.status = kind.status, .body = lsp::json_body(body)};
  if (kind.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (kind.status == 429) response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response error_response(const std::exception& error) {
  ApiError::Kind kind{500, "internal_error"};
  if (const auto* known = dynamic_cast<const ApiError*>(&error)) {
    kind = known->api_kind();
  } else if (dynamic_cast<const completion::PromptTooLong*>(&error) != nullptr) {
    kind = {400, "context_length_exceeded"};
  } else if (dynamic_cast<const support::Error*>(&error) != nullptr) {
    kind = {400, "invalid_request"};
  }
  return error_response(kind, error.what());
}
}  // namespace server::http
