// Indents the model's lines once, and in the file's style.
#pragma once

#include <string>

#include "completion/suggest/trimming/cleanup.h"
#include "completion/suggest/trimming/surroundings.h"

namespace completion::trimming {
// A line's place depends only on the lines before it. Lines inside strings and comments are left alone.
[[nodiscard]] std::string reindent(const Cleaned& cleaned, const Surroundings& around);
}  // namespace completion::trimming
