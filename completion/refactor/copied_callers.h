// Takes out of a rewrite the callers that the model copied from its prompt.
#pragma once

#include <span>
#include <string>

#include "completion/refactor/checks.h"
#include "context_builder/cursor.h"

namespace completion {
// The text of `after` without the new definitions and top-level lines that are copies of `callers`, with a warning if
// there were any. A copied call that stands alone may have been asked for, so it stays, with a concern.
[[nodiscard]] std::string without_copied_callers(const Source& before, const Source& after,
                                                 std::span<const context_builder::Snippet> callers, Findings& findings);
}  // namespace completion
