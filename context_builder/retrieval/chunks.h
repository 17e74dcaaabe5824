// Splits a file into stretches that can be read alone.
#pragma once

#include <cstddef>
#include <vector>

#include "context_builder/syntax/source.h"

namespace context_builder {
// Covers every line. A chunk ends, once it has about `bytes`, after a definition or at a blank line outside any
// function; only at four times that size does it end anywhere else.
[[nodiscard]] std::vector<LineRange> chunks_of(const Source& source, std::size_t bytes);
}  // namespace context_builder
