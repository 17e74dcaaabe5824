// Whether lines of code are finished, or wait for a body or a closer.
#pragma once

#include <cstddef>
#include <string_view>

#include "completion/suggest/trimming/lexing.h"

namespace completion::trimming {
enum class Wholeness { whole, open, unknown };

// Of the lines from `begin` up to `end`, with the text before them as context. An open bracket or string settles it;
// otherwise tree-sitter does. Without a grammar, or in time, only punctuation can tell.
[[nodiscard]] Wholeness wholeness_of(const Language& language, std::string_view text, std::string_view mask,
                                     std::size_t begin, std::size_t end);

// These take a line of code without its indentation.
// `}`, `)`, `end`, `fi`, `</div>` and the like.
[[nodiscard]] bool closes_block(const Language& language, std::string_view line);
// `else`, `catch`, `then`, `{` and the like.
[[nodiscard]] bool continues_block(const Language& language, std::string_view line);
// Whether an `else` or the like could follow the whole statement that begins with this line.
[[nodiscard]] bool may_be_continued(std::string_view line);
}  // namespace completion::trimming
