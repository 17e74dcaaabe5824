// How a question or a refactor shows signatures from libraries.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <vector>

#include "context_builder/cursor.h"
#include "support/text/fences.h"

namespace completion {
[[nodiscard]] inline std::string library_reference(std::span<const context_builder::Snippet> snippets) {
  std::string text;
  for (const context_builder::Snippet& snippet : snippets) {
    text += fmt::format("For reference only, from the installed library {0}:\n{1}\n{2}{1}\n\n", snippet.path,
                        support::fence_for(snippet.text), snippet.text);
  }
  return text;
}

// What the sentence and the fences around each file cost, for `Budget::tokens_per_header`.
[[nodiscard]] inline std::string library_header() {
  return library_reference(std::vector<context_builder::Snippet>(1));
}
}  // namespace completion
