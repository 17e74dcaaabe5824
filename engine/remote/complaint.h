// A server's own words for what went wrong.
#pragma once

#include <string>
#include <string_view>

#include "support/json.h"

namespace engine::remote {
using support::field;
using support::Json;

// Empty if the body is not an error in JSON, such as a proxy's web page.
inline std::string complaint_in(std::string_view body) {
  const Json reply = Json::parse(body, nullptr, false);
  for (const Json* place : {&field(field(reply, "error"), "message"), &field(reply, "error"), &field(reply, "message"),
                            &field(reply, "detail")}) {
    if (place->is_string()) return place->get<std::string>();
  }
  return "";
}
}  // namespace engine::remote
