// Finds where a file's definitions are used, so that a refactor can keep those uses working.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/syntax/source.h"

namespace context_builder {
class CurrentFiles;

// Each use comes with the lines beside it and the signature of the function around it. Every name gets a use before any
// gets a second. Of `source` itself, only the lines outside `shown` are searched.
[[nodiscard]] std::vector<Snippet> callers_of(std::span<const std::string_view> names, const Source& source,
                                              LineRange shown, const CurrentFiles& files, const Budget& budget);
}  // namespace context_builder
