// A line that one function has lost may stand in another, where it does the first no good.
#include <algorithm>
#include <map>
#include <set>

#include "completion/refactor/checks.h"

namespace completion {
namespace {
using context_builder::Definition;

// Null for a name that several have.
std::map<std::string, const Definition*> functions_by_name(const Source& source) {
  std::map<std::string, const Definition*> functions;
  for (const Definition& definition : source.outline().definitions) {
    if (definition.kind != context_builder::Kind::function) continue;
    const auto [entry, is_new] = functions.emplace(full_name(source, definition), &definition);
    if (!is_new) entry->second = nullptr;
  }
  return functions;
}

// With its decorators.
std::span<const Row> rows_of_function(const Version& version, const Definition& function) {
  const std::span<const Row> own = version.rows_in(function.whole);
  const Row* first = own.data();
  while (first != version.rows.data() && (first[-1].is_comment || first[-1].tokens.front().role.in_decorator)) --first;
  return {first, own.data() + own.size()};
}

// What of a function may rightly have moved there: new lines outside every function, and the new functions that it
// calls.
class Destinations {
 public:
  Destinations(const Version& before, const Version& after,
               const std::map<std::string, const Definition*>& old_functions) {
    std::vector<bool> is_in_function(after.rows.size());
    for (const Definition& definition : after.source.outline().definitions) {
      if (definition.kind != context_builder::Kind::function) continue;
      const std::span<const Row> rows = rows_of_function(after, definition);
      std::fill_n(is_in_function.begin() + (rows.data() - after.rows.data()), rows.size(), true);
      if (!old_functions.contains(full_name(after.source, definition)))
        new_functions_.emplace(definition.name.spelling, after.rows_in(definition.whole));
    }
    std::set<std::string_view> old_lines;
    for (const Row& row : before.rows) {
      if (row.indentation == 0) old_lines.insert(row.spelling);
    }
    for (std::size_t index = 0; index < after.rows.size(); ++index) {
      if (!is_in_function[index] && !old_lines.contains(after.rows[index].spelling))
        outside_.push_back(after.rows[index]);
    }
  }

  [[nodiscard]] std::vector<Row> added_to(std::span<const Row> function) const {
    std::vector<Row> rows(function.begin(), function.end());
    std::set<std::string_view> called;
    for (std::size_t next = 0; next < rows.size(); ++next) {
      for (const SourceToken& token : std::vector(rows[next].tokens)) {
        if (!new_functions_.contains(token.text) || !called.insert(token.text).second) continue;
        for (auto [each, end] = new_functions_.equal_range(token.text); each != end; ++each)
          std::ranges::copy(each->second, std::back_inserter(rows));
      }
    }
    std::ranges::copy(outside_, std::back_inserter(rows));
    return rows;
  }

 private:
  std::multimap<std::string_view, std::span<const Row>> new_functions_;
  std::vector<Row> outside_;
};

bool spells_all_of(std::span<const Row> rows, std::span<const Row> others) {
  std::multiset<std::string_view> spellings;
  for (const Row& row : rows) spellings.insert(row.spelling);
  return std::ranges::all_of(others, [&](const Row& row) { return !spellings.extract(row.spelling).empty(); });
}
}  // namespace

void add_function_losses(const Version& before, const Version& after, std::vector<RowExchange>& exchanges) {
  const auto old_functions = functions_by_name(before.source);
  const Destinations destinations(before, after, old_functions);
  std::set<std::string_view> new_spellings;
  for (const Row& row : after.rows) new_spellings.insert(row.spelling);
  std::set<std::size_t> known;
  for (const RowExchange& exchange : exchanges) {
    for (const RowExchange::Lost& lost : exchange.lost) known.insert(lost.row);
  }

  for (const auto& [name, function] : functions_by_name(after.source)) {
    const auto old = old_functions.find(name);
    if (function == nullptr || old == old_functions.end() || old->second == nullptr) continue;
    const std::span<const Row> old_rows = rows_of_function(before, *old->second);
    const std::span<const Row> new_rows = rows_of_function(after, *function);
    if (spells_all_of(new_rows, old_rows)) continue;
    for (const RowExchange& exchange :
         find_lost_rows({old_rows.begin(), old_rows.end()}, destinations.added_to(new_rows))) {
      // A row that stands nowhere in the new text has been judged already, with the whole file in view.
      RowExchange unexplained;
      for (const auto& [row, part] : exchange.lost) {
        const std::size_t index = &old_rows[row] - before.rows.data();
        const bool stands_elsewhere =
            !old_rows[row].is_comment && old_rows[row].has_words() && new_spellings.contains(old_rows[row].spelling);
        if (!part && stands_elsewhere && known.insert(index).second) unexplained.lost.push_back({index});
      }
      if (!unexplained.lost.empty()) exchanges.push_back(std::move(unexplained));
    }
  }
  std::ranges::sort(exchanges, {}, [](const RowExchange& exchange) { return exchange.lost.front().row; });
}
}  // namespace completion
