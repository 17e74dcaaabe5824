// Where a suggestion may end when the model has not finished it.
#pragma once

#include <cstddef>
#include <string_view>

#include "completion/suggest/trimming/surroundings.h"

namespace completion::trimming {
// `written` without a last word or operator that `next` would go on with.
[[nodiscard]] std::string_view whole_words(std::string_view written, std::string_view next);

// The joined text may end at `end` if the model has closed there all that it opened. Otherwise it must end before the
// first bracket, quote or comment that is still open.
[[nodiscard]] std::size_t before_unclosed(const Joined& joined, std::size_t end, const Surroundings& around);
}  // namespace completion::trimming
