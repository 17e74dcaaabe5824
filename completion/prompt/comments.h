// How each language writes a comment.
#pragma once

#include <string>
#include <string_view>

namespace completion {
// `text` as a line of comment, in the language that has this LSP name or, failing that, this file's extension.
[[nodiscard]] std::string comment_line(std::string_view text, std::string_view file_name, std::string_view language);
}  // namespace completion
