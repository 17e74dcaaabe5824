// Edits are the hunks of a line diff, and so are the user's own changes when the two are merged.
#include "completion/refactor/edits.h"

#include <fmt/core.h>

#include <algorithm>

#include "context_builder/text/diff.h"
#include "support/error.h"

namespace completion {
namespace {
// Two insertions at one place collide too, since nothing says which comes first.
bool collide(const Edit& a, const Edit& b) {
  return (a.begin < b.end && b.begin < a.end) || (a.begin == b.begin && a.end == b.end);
}

[[noreturn]] void report_conflict(std::string_view current, std::size_t position) {
  throw support::Error(fmt::format("line {} changed while the refactor was rewriting it, so nothing was applied",
                                   std::ranges::count(current.substr(0, position), '\n') + 1),
                       "run the refactor again");
}
}  // namespace

std::vector<Edit> edits_between(std::string_view before, std::string_view after) {
  std::vector<Edit> edits;
  for (const support::Change& change : context_builder::changes_between(before, after)) {
    edits.push_back({change.before.begin, change.before.end, std::string(change.after.of(after))});
  }
  return edits;
}

std::vector<RebasedEdit> rebase(std::string_view original, std::span<const Edit> edits, std::string_view current) {
  using enum RebasedEdit::State;
  const std::vector<Edit> typed = edits_between(original, current);
  std::vector<RebasedEdit> rebased;
  auto next = typed.begin();
  std::size_t added = 0;
  std::size_t removed = 0;
  for (const Edit& edit : edits) {
    for (; next != typed.end() && next->end <= edit.begin && !collide(*next, edit); ++next) {
      added += next->text.size();
      removed += next->end - next->begin;
    }
    if (next != typed.end() && collide(*next, edit)) {
      const std::size_t position = next->begin + added - removed;
      rebased.push_back({*next == edit ? applied : conflict, {position, position}});
      continue;
    }
    const Edit moved{edit.begin + added - removed, edit.end + added - removed, edit.text};
    // The user may have taken away the final newline, after which this edit appends.
    rebased.push_back({moved.begin > 0 && current[moved.begin - 1] != '\n' ? conflict : open, moved});
  }
  return rebased;
}

std::vector<Edit> carry_over(std::string_view original, std::span<const Edit> edits, std::string_view current) {
  std::vector<Edit> carried;
  for (const auto& [state, moved] : rebase(original, edits, current)) {
    if (state == RebasedEdit::State::conflict) report_conflict(current, moved.begin);
    if (state == RebasedEdit::State::applied) continue;
    if (!carried.empty() && carried.back().end == moved.begin) {
      carried.back().end = moved.end;
      carried.back().text += moved.text;
    } else {
      carried.push_back(moved);
    }
  }
  return carried;
}
}  // namespace completion
