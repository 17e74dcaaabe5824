// Judges a rewrite by comparing the file before and after it. The wording of the instruction plays no part.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/actions.h"
#include "completion/refactor/findings.h"
#include "completion/refactor/matching.h"

namespace completion {
// A whole file, with its rows.
struct Version {
  explicit Version(const Source& whole) : source(whole), rows(rows_of(whole)) {}

  [[nodiscard]] std::span<const Row> rows_in(LineRange lines) const;

  const Source& source;
  std::vector<Row> rows;
};

// Runs every check below that takes two versions.
[[nodiscard]] Findings judge_rewrite(const Version& before, const Version& after, Scope scope);

// Adds the rows that `find_lost_rows` takes for moved, although their function no longer reaches them.
void add_function_losses(const Version& before, const Version& after, std::vector<RowExchange>& exchanges);

// Refuses errors away from those that the text had, and data that no longer parses.
[[nodiscard]] Findings check_syntax(const Version& before, const Version& after);
// Refuses a change to anything but what the scope allows.
[[nodiscard]] Findings check_scope(const Version& before, const Version& after,
                                   const std::vector<RowExchange>& exchanges, Scope scope);
// Names what is gone. Refuses an ellipsis in the place of code, and a gap so long that the reply must have been cut.
[[nodiscard]] Findings check_losses(const Version& before, const Version& after,
                                    const std::vector<RowExchange>& exchanges);
// Names each definition that was renamed, and each new one that hides an old one.
[[nodiscard]] Findings check_definitions(const Version& before, const Version& after,
                                         const std::vector<RowExchange>& exchanges);
// Names each variable that a function still reads but no longer sets.
[[nodiscard]] Findings check_variables(const Version& before, const Version& after);

// Refuses `code`, which took the place of `selection`, if it is also a version of text outside it.
[[nodiscard]] Findings check_strays(const Source& before, const Source& after, ByteRange selection,
                                    std::string_view code);
}  // namespace completion
