// Settles a suggestion with the closers and code that follow the cursor, so that nothing is there twice.
#pragma once

#include <cstddef>
#include <optional>

#include "completion/suggest/trimming/surroundings.h"

namespace completion::trimming {
// Where the model first closes a bracket, string or comment that the file closes itself, or closes amiss.
[[nodiscard]] std::optional<std::size_t> find_overreach(const Joined& joined, const Surroundings& around);

struct Settled {
  std::size_t end;           // Of the suggestion, in the joined text.
  std::size_t replaced = 0;  // Bytes after the cursor whose place it takes.
};

// For `ends_line`. The model has not seen the closers there, so the text up to `end` may have its own.
[[nodiscard]] Settled share_closers(const Joined& joined, std::size_t end, const Surroundings& around);

// For code after the cursor: where the text up to `end` begins to repeat it. `has_stopped`: the model ended
// its text by itself, within the line.
[[nodiscard]] std::optional<std::size_t> find_echo(const Joined& joined, std::size_t end, const Surroundings& around,
                                                   bool has_stopped);
}  // namespace completion::trimming
