// Diffs the rows, strikes out those that stand on both sides, learns what was renamed, and strikes out again.
#include "completion/refactor/hunks.h"

#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "completion/refactor/likeness.h"
#include "completion/refactor/renamings.h"
#include "context_builder/text/diff.h"

namespace completion {
namespace {
std::vector<std::string> keys_of(const std::vector<Row>& rows) {
  std::vector<std::string> keys;
  keys.reserve(rows.size());
  for (const Row& row : rows) keys.push_back(key_of(row));
  return keys;
}

std::string one_row_a_line(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) text.append(row.indentation, ' ').append("|").append(key_of(row)).append("\n");
  return text;
}

std::vector<RowHunk> diff_rows(const std::vector<Row>& old_rows, const std::vector<Row>& new_rows) {
  const std::string old_text = one_row_a_line(old_rows);
  const std::string new_text = one_row_a_line(new_rows);
  const support::Lines old_lines(old_text);
  const support::Lines new_lines(new_text);
  const auto row_at = [](const support::Lines& lines, std::size_t offset) -> std::size_t {
    return offset == 0 ? 0 : lines.line_at(offset - 1) + 1;
  };
  std::vector<RowHunk> hunks;
  for (const support::Change& change : context_builder::changes_between(old_text, new_text)) {
    std::size_t old_row = row_at(old_lines, change.before.begin);
    std::size_t new_row = row_at(new_lines, change.after.begin);
    // A diff pairs up closing brackets by chance, so changes with only such rows between them are one.
    const bool joins =
        !hunks.empty() &&
        std::ranges::none_of(std::span(old_rows).first(old_row).subspan(hunks.back().old_end), &Row::has_words);
    RowHunk& hunk = joins ? hunks.back() : hunks.emplace_back();
    hunk.old_end = row_at(old_lines, change.before.end);
    hunk.new_end = row_at(new_lines, change.after.end);
    for (; old_row < hunk.old_end; ++old_row) hunk.old_rows.push_back(old_row);
    for (; new_row < hunk.new_end; ++new_row) {
      hunk.new_rows.push_back(new_row);
      (new_rows[new_row].is_comment ? hunk.adds_comments : hunk.adds_code) = true;
    }
  }
  return hunks;
}

void strike_equal_rows(std::vector<RowHunk>& hunks, const std::vector<Row>& old_rows,
                       const std::vector<Row>& new_rows) {
  const std::vector<std::string> old_keys = keys_of(old_rows);
  const std::vector<std::string> new_keys = keys_of(new_rows);
  std::vector<bool> is_taken(new_rows.size());
  using Waiting = std::unordered_map<std::string_view, std::deque<std::size_t>>;
  const auto take = [&](Waiting& waiting, std::size_t old_row, const auto& fits) {
    constexpr std::ptrdiff_t most_tried = 64;
    std::deque<std::size_t>& equals = waiting[old_keys[old_row]];
    const auto last = equals.begin() + std::min(std::ssize(equals), most_tried);
    const auto found = std::find_if(equals.begin(), last, fits);
    if (found == last) return false;
    is_taken[*found] = true;
    equals.erase(found);
    return true;
  };

  Waiting anywhere;
  for (RowHunk& hunk : hunks) {
    Waiting here;
    for (const std::size_t row : hunk.new_rows) here[new_keys[row]].push_back(row);
    const auto is_here = [&](std::size_t row) { return take(here, row, [](std::size_t) { return true; }); };
    hunk.has_moved_rows = std::erase_if(hunk.old_rows, is_here) > 0;
    for (const std::size_t row : hunk.new_rows) {
      if (!is_taken[row]) anywhere[new_keys[row]].push_back(row);
    }
  }

  // A common row, such as `return None`, that turns up in new code elsewhere has moved only if a neighbour came along.
  std::unordered_map<std::string_view, std::size_t> counts;
  for (const auto* keys : {&old_keys, &new_keys}) {
    for (const std::string& key : *keys) ++counts[key];
  }
  for (RowHunk& hunk : hunks) {
    const std::size_t moved = std::erase_if(hunk.old_rows, [&](std::size_t from) {
      return take(anywhere, from, [&](std::size_t to) {
        return counts[old_keys[from]] == 2 || (from > 0 && to > 0 && old_keys[from - 1] == new_keys[to - 1]) ||
               (from + 1 < old_keys.size() && to + 1 < new_keys.size() && old_keys[from + 1] == new_keys[to + 1]);
      });
    });
    hunk.has_moved_rows = hunk.has_moved_rows || moved > 0;
  }
  for (RowHunk& hunk : hunks) std::erase_if(hunk.new_rows, [&](std::size_t row) { return is_taken[row]; });
}
}  // namespace

bool opens_block(const std::vector<Row>& rows, std::size_t index) {
  const auto next = std::ranges::find(std::span(rows).subspan(index + 1), false, &Row::is_comment);
  return next != std::span(rows).end() && next->indentation > rows[index].indentation;
}

std::vector<RowHunk> unexplained_hunks(std::vector<Row>& old_rows, std::vector<Row>& new_rows) {
  std::vector<RowHunk> hunks = diff_rows(old_rows, new_rows);
  strike_equal_rows(hunks, old_rows, new_rows);
  const std::map<std::string_view, std::string_view> old_names = find_renamings(hunks, old_rows, new_rows);
  if (old_names.empty()) return hunks;
  for (std::vector<Row>* rows : {&old_rows, &new_rows}) {
    for (Row& row : *rows) {
      for (SourceToken& token : row.tokens) {
        if (const auto found = old_names.find(token.text); found != old_names.end()) token.text = found->second;
      }
    }
  }
  // The renamed rows now match, which also shows a row that was dropped from among them as a plain deletion.
  hunks = diff_rows(old_rows, new_rows);
  strike_equal_rows(hunks, old_rows, new_rows);
  return hunks;
}
}  // namespace completion
