// Splits a name into the words that it is made of.
#pragma once

#include <string>
#include <string_view>

#include "context_builder/text/words.h"

namespace context_builder {
// Calls `visit` with each part, in lower case: `parseHTTPHeader` and `parse_http_header` give parse, http, header.
template <typename Visit>
void for_each_part(std::string_view name, const Visit& visit) {
  std::string part;
  const auto end_part = [&] {
    if (!part.empty()) visit(std::string_view(part));
    part.clear();
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char byte = name[at];
    const bool lower_follows = at + 1 < name.size() && support::is_small_letter(name[at + 1]);
    if (byte == '_' || (at > 0 && is_capital(byte) && (!is_capital(name[at - 1]) || lower_follows))) end_part();
    if (byte != '_') part += support::lower_case(byte);
  }
  end_part();
}
}  // namespace context_builder
