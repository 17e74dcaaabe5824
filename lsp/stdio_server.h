// The language server on this process's standard input and output.
#pragma once

#include <string>
#include <vector>

namespace lsp {
// Serves one editor until it says `exit`, closes the input or dies. `flags` are `key=value` settings that passed
// `check_flags`. Returns the exit code: 0 after an orderly `shutdown`, otherwise 1.
[[nodiscard]] int serve_stdio(const std::vector<std::string>& flags);
}  // namespace lsp
