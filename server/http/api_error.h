// A failure that is sent back in the shape of OpenAI's errors.
#pragma once

#include <exception>
#include <string>
#include <utility>

#include "server/http/message.h"
#include "support/error.h"

namespace server::http {
class ApiError : public support::Error {
 public:
  struct Kind {
    int status = 400;
    std::string code;
    std::string parameter;  // Empty if none is to blame.
  };

  ApiError(Kind kind, const std::string& cause, const std::string& hint) : Error(cause, hint), kind_(std::move(kind)) {}

  [[nodiscard]] const Kind& api_kind() const { return kind_; }

 private:
  Kind kind_;
};

[[nodiscard]] Response error_response(const ApiError::Kind& kind, const std::string& message);
// Any other support::Error is the request's fault, and all else is ours.
[[nodiscard]] Response error_response(const std::exception& error);
}  // namespace server::http
