#include "completion/refactor/checks.h"

#include <algorithm>

namespace completion {
std::span<const Row> Version::rows_in(LineRange lines) const {
  return {std::ranges::lower_bound(rows, lines.first, {}, &Row::line),
          std::ranges::upper_bound(rows, lines.last, {}, &Row::line)};
}

Remarks judge_rewrite(const Version& before, const Version& after, Scope scope) {
  Remarks remarks;
  std::vector<RowExchange> exchanges = find_lost_rows(before.rows, after.rows);
  add_function_losses(before, after, exchanges);
  // A placeholder is often a syntax error too, and is the better explanation.
  check_losses(before, after, exchanges, remarks);
  check_syntax(before, after, remarks);
  check_scope(before, after, exchanges, scope, remarks);
  check_definitions(before, after, exchanges, remarks);
  check_variables(before, after, remarks);
  return remarks;
}
}  // namespace completion
