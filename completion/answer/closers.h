// Settles a suggestion with what follows the cursor on its line, so that nothing is there twice.
#pragma once

#include <cstddef>
#include <string_view>

#include "completion/answer/surroundings.h"

namespace completion {
struct Settled {
  std::string_view text;     // A start of the text that was given.
  std::size_t replaced = 0;  // Bytes after the cursor whose place it takes.
};

[[nodiscard]] Settled settle_closers(std::string_view text, const Surroundings& around);
}  // namespace completion
