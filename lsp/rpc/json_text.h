// Makes a message's body fit for the JSON parser.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace lsp {
inline constexpr std::size_t max_json_depth = 128;

// Throws RpcError if arrays and objects nest deeper than the limit. Turns each escaped half of a surrogate pair that
// stands alone, as editors written in JavaScript may send, into U+FFFD, which takes as many columns.
void check_depth_and_repair_surrogates(std::string& json);

// Turns each byte that is not part of well-formed UTF-8 into '?', and says where the first was.
std::optional<std::size_t> repair_utf8(std::string& text);
}  // namespace lsp
