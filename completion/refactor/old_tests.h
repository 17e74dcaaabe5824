// Keeps the tests that a file has as they are when new ones are added to it.
#pragma once

#include <string>
#include <vector>

#include "completion/refactor/lines.h"

namespace completion {
// The lines of each test and helper, with its decorators and comments, in the text's order.
[[nodiscard]] std::vector<LineRange> test_lines(const Source& source);

// Whether each test, helper and class of `before` stands in `after` with the same decorators and body.
[[nodiscard]] bool keeps_old_tests(const Source& before, const Source& after);

// The text of `after`, in which each new definition that would hide another has a number added to its name. Throws
// support::Error if a new test would hide old ones in another way.
[[nodiscard]] std::string without_hiding(const Source& before, const Source& after);
}  // namespace completion
