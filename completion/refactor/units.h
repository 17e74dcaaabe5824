// Cuts a text that is too long for one prompt between its definitions.
#pragma once

#include <cstddef>
#include <vector>

#include "completion/refactor/lines.h"
#include "context_builder/budget.h"

namespace completion {
// The fewest stretches of whole lines, each within the budget, that cover all of `range` but blank lines. A type is cut
// between its members only if it is too long itself. Throws support::Error for a function or paragraph that is.
[[nodiscard]] std::vector<ByteRange> syntax_units(const Source& source, ByteRange range,
                                                  const context_builder::Budget& budget);

// `range` and as many of the lines around it as the budget allows on top.
[[nodiscard]] ByteRange with_surroundings(const Source& source, ByteRange range, const context_builder::Budget& budget);
}  // namespace completion
