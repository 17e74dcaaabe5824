// The reasons to refuse a rewrite, and the things in one that the user should look at.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/lines.h"

namespace completion {
// Each `refuse_` function throws support::Error. `before` and `after` are whole files.

// A line such as `# ... rest unchanged`, or a bare `pass`, in the place of code.
void refuse_placeholders(const Source& before, const Source& after, std::string_view instruction);
// A long stretch that is simply gone, where the instruction speaks of no removal.
void refuse_silent_loss(const Source& before, const Source& after, std::string_view instruction);
// `code`, which took the place of `selection`, is also a version of text outside it.
void refuse_strays(const Source& before, const Source& after, ByteRange selection, std::string_view code);
// Errors away from those that the text had. Gives a warning where it cannot tell.
[[nodiscard]] std::vector<std::string> refuse_new_syntax_errors(const Source& before, const Source& after);

// A warning for each definition that is gone, but for the members of a type that is gone too.
[[nodiscard]] std::vector<std::string> vanished_definitions(const Source& before, const Source& after);

// Code that the instruction quotes in a fence does not count.
[[nodiscard]] bool asks_for_removal(std::string_view instruction);
}  // namespace completion
