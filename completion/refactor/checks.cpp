#include "completion/refactor/checks.h"

#include <algorithm>

namespace completion {
std::span<const Row> Version::rows_in(LineRange lines) const {
  return {std::ranges::lower_bound(rows, lines.first, {}, &Row::line),
          std::ranges::upper_bound(rows, lines.last, {}, &Row::line)};
}

Findings judge_rewrite(const Version& before, const Version& after, Scope scope) {
  Findings findings;
  std::vector<RowExchange> exchanges = find_lost_rows(before.rows, after.rows);
  add_function_losses(before, after, exchanges);
  // A placeholder is often a syntax error too, and is the better explanation.
  findings.add(check_losses(before, after, exchanges));
  findings.add(check_syntax(before, after));
  findings.add(check_scope(before, after, exchanges, scope));
  findings.add(check_definitions(before, after, exchanges));
  findings.add(check_variables(before, after));
  return findings;
}
}  // namespace completion
