// Code of the same shape votes for the names that stand in the same places. One vote is enough only with more evidence,
// since `validate()` giving way to `TODO()` is no renaming.
#include "completion/refactor/renamings.h"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "completion/refactor/likeness.h"

namespace completion {
namespace {
std::vector<std::string_view> spellings_of(const Row& row, SourceToken::Kind kind) {
  std::vector<std::string_view> spellings;
  for (const SourceToken& token : row.tokens) {
    if (token.kind == kind && !token.role.is_typing) spellings.push_back(token.text);
  }
  return spellings;
}

// The code of several rows as one, without the marks that come and go when lines are wrapped.
Row unwrapped(const std::vector<Row>& rows, const std::vector<std::size_t>& chosen) {
  Row whole;
  for (const std::size_t index : chosen) {
    if (rows[index].is_comment) continue;
    std::ranges::copy_if(rows[index].tokens, std::back_inserter(whole.tokens),
                         [](const SourceToken& token) { return !token.is_code_mark("(),;"); });
  }
  return whole;
}

class Ballot {
 public:
  Ballot(const std::vector<Row>& old_rows, const std::vector<Row>& new_rows)
      : old_rows_(old_rows), new_rows_(new_rows) {
    for (const Row& row : old_rows) {
      for (const SourceToken& token : row.tokens) known_.insert(token.text);
    }
  }

  void count(const RowHunk& hunk) {
    const Row from = unwrapped(old_rows_, hunk.old_rows);
    const Row to = unwrapped(new_rows_, hunk.new_rows);
    if (hunk.old_rows.size() != hunk.new_rows.size() && shape_of(from) == shape_of(to)) {
      vote(from, to, [&](std::string_view) { return from.tokens.size() >= long_code; });
    }
    std::unordered_map<std::string, std::deque<std::size_t>> by_shape;
    for (const std::size_t row : hunk.new_rows) by_shape[shape_of(new_rows_[row])].push_back(row);
    for (const std::size_t row : hunk.old_rows) {
      std::deque<std::size_t>& alike = by_shape[shape_of(old_rows_[row])];
      if (alike.empty()) continue;
      const bool is_header = opens_block(old_rows_, row) && opens_block(new_rows_, alike.front());
      const bool is_only_change =
          hunk.old_rows.size() == 1 && spellings_of(old_rows_[row], SourceToken::Kind::name).size() == 1;
      vote(old_rows_[row], new_rows_[alike.front()],
           [&](std::string_view name) { return is_header || (is_only_change && known_.contains(name)); });
      alike.pop_front();
    }
  }

  [[nodiscard]] std::map<std::string_view, std::string_view> outcome() const {
    std::map<std::string_view, std::string_view> old_names;
    for (const auto& [names, count] : votes_) {
      if (count >= enough) old_names.emplace(names.second, names.first);
    }
    return old_names;
  }

 private:
  static constexpr std::size_t enough = 2;
  static constexpr std::size_t long_code = 8;  // In tokens. So much does not have the same shape by chance.

  void vote(const Row& old_row, const Row& new_row, const auto& is_plausible) {
    if (gains_ellipsis(old_row, new_row)) return;
    for (const auto kind : {SourceToken::Kind::name, SourceToken::Kind::word}) {
      const std::vector<std::string_view> from = spellings_of(old_row, kind);
      const std::vector<std::string_view> to = spellings_of(new_row, kind);
      for (std::size_t i = 0; from.size() == to.size() && i < from.size(); ++i) {
        if (from[i] == to[i]) continue;
        // In strings, comments and prose, only a respelling counts.
        const bool is_name = kind == SourceToken::Kind::name;
        votes_[{from[i], to[i]}] += are_alike(from[i], to[i]) || (is_name && is_plausible(to[i])) ? enough
                                    : is_name                                                     ? 1
                                                                                                  : 0;
      }
    }
  }

  const std::vector<Row>& old_rows_;
  const std::vector<Row>& new_rows_;
  std::set<std::string_view> known_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> votes_;
};
}  // namespace

std::map<std::string_view, std::string_view> find_renamings(const std::vector<RowHunk>& hunks,
                                                            const std::vector<Row>& old_rows,
                                                            const std::vector<Row>& new_rows) {
  Ballot ballot(old_rows, new_rows);
  for (const RowHunk& hunk : hunks) ballot.count(hunk);
  return ballot.outcome();
}
}  // namespace completion
