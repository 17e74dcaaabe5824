// Finds functions that are like the one being written. Their bodies show what its body will be.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "context_builder/syntax/source.h"

namespace context_builder {
struct Lookalike {
  const SharedSource* source;
  const Definition* definition;
  float likeness;  // From 0 to 1.
};

// The function that the line is in, or would go on with. Null if there is none.
[[nodiscard]] const Definition* function_being_written(const Source& source, std::uint32_t line);

// The functions of `sources` with a body of up to `most_lines` whose signatures are most like this one's, the best
// first.
[[nodiscard]] std::vector<Lookalike> find_lookalikes(const Source& source, const Definition& function,
                                                     std::span<const SharedSource> sources, std::uint32_t most_lines);
}  // namespace context_builder
