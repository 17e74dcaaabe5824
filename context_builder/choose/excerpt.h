// Some lines of a file as the prompt shows them, and the way back from that text to the file.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/syntax/source.h"

namespace context_builder {
// A definition's signature, or all of it, with the headings and closers of the types around it.
[[nodiscard]] std::vector<LineRange> lines_for(const Source& source, const Definition& definition, bool with_body);

// The lines verbatim and in order. A signature whose body is left out ends in ` ...` or ` ... }`, and a line
// of `...` stands where a definition is cut.
[[nodiscard]] std::string render(const Source& source, const std::set<std::uint32_t>& lines);
// A rendered line as it stands in its file.
[[nodiscard]] std::string_view without_ellipsis(std::string_view line);
}  // namespace context_builder
