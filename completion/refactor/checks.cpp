#include "completion/refactor/checks.h"

namespace completion {
Remarks judge_rewrite(const Version& before, const Version& after, Scope scope) {
  Remarks remarks;
  const std::vector<RowExchange> exchanges = find_lost_rows(before.rows, after.rows);
  // A placeholder is often a syntax error too, and is the better explanation.
  check_losses(before, after, exchanges, remarks);
  check_syntax(before, after, remarks);
  check_scope(before, after, exchanges, scope);
  check_definitions(before, after, exchanges, remarks);
  return remarks;
}
}  // namespace completion
