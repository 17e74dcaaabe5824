// Within each stretch, pairs old rows with their new versions, and then looks for the rest in what the new rows have to
// spare.
#include "completion/refactor/matching.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "completion/refactor/hunks.h"
#include "completion/refactor/likeness.h"
#include "context_builder/text/regex.h"

namespace completion {
namespace {
using RowPairs = std::map<std::size_t, std::size_t>;  // The new row for each old one.

// The most alike first. In a long stretch, each row is compared only with those at about its own place.
RowPairs pair_up(const std::vector<Row>& old_rows, std::span<const std::size_t> from, const std::vector<Row>& new_rows,
                 std::span<const std::size_t> to, const auto& is_enough) {
  constexpr std::size_t most_comparisons = 400'000;
  const std::size_t reach = std::max<std::size_t>(most_comparisons / (2 * from.size() + 1), 4);
  std::multimap<double, std::pair<std::size_t, std::size_t>, std::greater<>> candidates;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const std::size_t middle = i * to.size() / from.size();
    for (std::size_t j = middle - std::min(middle, reach); j < std::min(to.size(), middle + reach); ++j) {
      if (old_rows[from[i]].is_comment != new_rows[to[j]].is_comment || !old_rows[from[i]].has_words()) continue;
      const Likeness likeness = compare(old_rows[from[i]], new_rows[to[j]]);
      if (is_enough(likeness)) candidates.emplace(likeness.score, std::pair(from[i], to[j]));
    }
  }
  RowPairs pairs;
  std::set<std::size_t> taken;
  for (const auto& [score, pair] : candidates) {
    if (!pairs.contains(pair.first) && taken.insert(pair.second).second) pairs.insert(pair);
  }
  return pairs;
}

// A body that is yet to be written, and that may give way to any code.
bool is_stub(const Row& row) {
  static const context_builder::Regex stub(R"( \A (?: pass | \.\.\. | (?: todo | unimplemented ) ! \(\) ;?
                                                 | (?: raise | throw \ new ) \ NotImplemented \w+ (?: \(\) )? ;? ) \z )");
  return row.tokens.front().role.kind != context_builder::ByteRole::Kind::string && stub.is_in(row.spelling);
}

// Whether a changed import has all that this one had, as when imports are merged and sorted.
bool is_imported_elsewhere(const Row& row, const std::vector<Row>& new_rows, const std::vector<RowHunk>& hunks) {
  const auto covers = [&](std::size_t index) {
    const TokenBag bag(new_rows[index]);
    return new_rows[index].tokens.front().role.is_import &&
           std::ranges::all_of(row.tokens, [&](const SourceToken& token) {
             return token.kind == SourceToken::Kind::mark || bag.holds(token.text);
           });
  };
  return row.tokens.front().role.is_import && row.tokens.front().kind == SourceToken::Kind::keyword &&
         std::ranges::any_of(hunks, [&](const RowHunk& hunk) { return std::ranges::any_of(hunk.new_rows, covers); });
}

// Explains the old rows of one stretch, given their pairs.
class Explainer {
 public:
  Explainer(const std::vector<Row>& old_rows, const std::vector<Row>& new_rows, const RowHunk& hunk,
            const RowPairs& pairs)
      : old_rows_(old_rows), new_rows_(new_rows), hunk_(hunk), pairs_(pairs) {
    for (const std::size_t row : hunk.new_rows) {
      side_of(new_rows[row]).offered.add(new_rows[row]);
      side_of(new_rows[row]).spare.add(new_rows[row]);
      for (const SourceToken& token : new_rows[row].tokens) {
        if (!token.role.is_typing) untyped_.insert(token.text);
      }
    }
    find_temporaries();
    std::set<std::size_t> unrelated;
    for (const std::size_t row : hunk.old_rows) {
      if (!pairs.contains(row)) continue;
      const Row& old_row = old_rows[row];
      const bool is_here = std::ranges::binary_search(hunk.new_rows, pairs.at(row));
      TokenBag unused(new_rows[pairs.at(row)]);
      for (const SourceToken& token : old_row.tokens) {
        if (!unused.take(token.text)) {
          unshared_[row].push_back(&token);
        } else if (is_here) {
          side_of(old_row).spare.take(token.text);
        }
      }
      const bool starts_alike = old_row.tokens.front().text == new_rows[pairs.at(row)].tokens.front().text;
      if (starts_alike && !uses_temporary(old_row)) unrelated.insert(pairs.at(row));
    }
    for (const std::size_t row : hunk.new_rows) {
      if (!unrelated.contains(row) && !new_rows[row].is_comment) in_place_of_temporaries_.add(new_rows[row]);
    }
  }

  std::vector<RowExchange::Lost> lost_rows() && {
    // Backwards, since whether an `else` is missed depends on what became of its body.
    for (const std::size_t index : hunk_.old_rows | std::views::reverse) {
      if (pairs_.contains(index)) continue;
      const Row& row = old_rows_[index];
      if (!(row.is_comment ? is_comment_absorbed(row) : is_code_absorbed(index))) lost_[index] = std::nullopt;
    }
    for (auto& [index, missing] : unshared_) {
      const Row& row = old_rows_[index];
      std::erase_if(missing, [&](const SourceToken* token) {
        return token->kind == mark || belongs_to_temporary(row, *token) ||
               (!is_now_only_a_type(*token) && side_of(row).spare.take(token->text));
      });
      if (const auto part = dropped_part(row, new_rows_[pairs_.at(index)], missing)) lost_[index] = part;
    }
    std::vector<RowExchange::Lost> lost;
    lost.reserve(lost_.size());
    for (const auto& [row, part] : lost_) lost.push_back({row, part});
    return lost;
  }

 private:
  using enum SourceToken::Kind;

  struct Side {
    TokenBag offered;  // By the stretch's changed new rows.
    TokenBag spare;    // What no old row has claimed of that.
  };
  Side& side_of(const Row& row) { return row.is_comment ? comments_ : code_; }

  // A variable that the stretch sets and uses, and that nothing needs any more: it was inlined.
  void find_temporaries() {
    std::map<std::string_view, std::vector<const Row*>> users;
    std::set<std::string_view> assigned;
    for (const std::size_t index : hunk_.old_rows) {
      const Row& row = old_rows_[index];
      // A line that only has another name now has inlined nothing.
      const bool keeps_shape = pairs_.contains(index) && shape_of(row) == shape_of(new_rows_[pairs_.at(index)]);
      const auto sign = std::ranges::find_if(row.tokens, [](const SourceToken& token) {
        return token.is_code_mark("=") || (token.kind == keyword && (token.text == "in" || token.text == "of"));
      });
      for (auto token = row.tokens.begin(); token != row.tokens.end(); ++token) {
        if (token->kind != name || code_.offered.holds(token->text)) continue;
        const bool is_member = token != row.tokens.begin() && token[-1].is_mark(".>");
        if (!users.contains(token->text) && token < sign && sign != row.tokens.end() && !is_member && !keeps_shape)
          assigned.insert(token->text);
        users[token->text].push_back(&row);
      }
    }
    for (const std::string_view variable : assigned) {
      const std::vector<const Row*>& rows = users[variable];
      if (rows.front() != rows.back() && !is_used_later(variable, rows.front()->indentation))
        temporaries_.insert(variable);
    }
  }

  // The call `Order(x)` does not live on in `-> Order`.
  [[nodiscard]] bool is_now_only_a_type(const SourceToken& token) const {
    return token.kind == name && !token.role.is_typing && !untyped_.contains(token.text);
  }

  [[nodiscard]] bool is_used_later(std::string_view variable, std::size_t indentation) const {
    constexpr std::size_t most_rows = 500;
    for (const Row& row : std::span(new_rows_).subspan(hunk_.new_end) | std::views::take(most_rows)) {
      if (row.is_comment) continue;
      if (row.indentation < indentation) return false;
      if (std::ranges::count(row.tokens, variable, &SourceToken::text) > 0) return true;
    }
    return false;
  }

  // The variable itself, or a method that is called on it.
  [[nodiscard]] bool belongs_to_temporary(const Row& row, const SourceToken& token) const {
    const std::size_t at = &token - row.tokens.data();
    return temporaries_.contains(token.text) ||
           (at >= 2 && row.tokens[at - 1].is_mark(".") && temporaries_.contains(row.tokens[at - 2].text));
  }

  [[nodiscard]] bool uses_temporary(const Row& row) const {
    return std::ranges::any_of(row.tokens, [&](const SourceToken& token) { return temporaries_.contains(token.text); });
  }

  [[nodiscard]] bool is_inlined(const Row& row, bool is_header) const {
    // A declaration or a loop may go with the variable, but not a `return`.
    const SourceToken& first = row.tokens.front();
    const bool assigns =
        std::ranges::any_of(row.tokens, [](const SourceToken& token) { return token.is_code_mark("="); });
    if (first.kind == keyword && !is_header && !assigns && !code_.offered.holds(first.text)) return false;
    const auto survives = [&](const SourceToken& token) {
      return token.kind == name && in_place_of_temporaries_.holds(token.text);
    };
    const auto has_survivor = [&](std::size_t index) { return std::ranges::any_of(old_rows_[index].tokens, survives); };
    return std::ranges::all_of(row.tokens,
                               [&](const SourceToken& token) {
                                 return (token.kind != name && token.kind != word) ||
                                        belongs_to_temporary(row, token) || in_place_of_temporaries_.holds(token.text);
                               }) &&
           std::ranges::any_of(hunk_.old_rows, has_survivor);
  }

  // As when a paragraph is filled again.
  bool is_comment_absorbed(const Row& row) {
    std::size_t words = 0;
    std::size_t found = 0;
    for (const SourceToken& token : row.tokens) {
      words += token.kind == word ? 1 : 0;
      found += token.kind == word && comments_.spare.take(token.text) ? 1 : 0;
    }
    return hunk_.adds_comments && 4 * found >= 3 * words;
  }

  bool is_code_absorbed(std::size_t index) {
    const Row& row = old_rows_[index];
    const auto all_tokens = [&](const auto& test) { return std::ranges::all_of(row.tokens, test); };
    const auto closes = [](const SourceToken& token) {
      return token.is_mark(")]};,") && token.role.kind == context_builder::ByteRole::Kind::keyword;
    };
    // A docstring is body enough.
    if (row.spelling == "pass" && row.tokens.front().kind == keyword && hunk_.adds_comments) return true;
    // A closing bracket goes with its opener, and the syntax check notices if it goes alone.
    if (!hunk_.adds_code) return all_tokens(closes) && hunk_.old_rows.size() == 1;
    if (is_stub(row) || (row.spelling == "end" && row.tokens.front().kind == keyword)) return true;
    if (!row.has_words()) {
      return all_tokens(
          [&](const SourceToken& token) { return token.is_code_mark("(){}];,") || code_.offered.holds(token.text); });
    }
    if (uses_temporary(row)) return is_inlined(row, opens_block(old_rows_, index));

    // `else:`, `return True` and the like hold nothing of their own.
    const auto is_syntax = [](const SourceToken& token) {
      return token.kind == keyword || token.kind == mark || token.kind == constant;
    };
    if (all_tokens(is_syntax) && std::ranges::count(row.tokens, keyword, &SourceToken::kind) > 0) {
      const bool is_flattened = (hunk_.has_moved_rows || index + 1 < hunk_.old_end) && opens_block(old_rows_, index) &&
                                !lost_.contains(index + 1);
      return (is_flattened && std::ranges::count(row.tokens, "else", &SourceToken::text) > 0) ||
             all_tokens(
                 [&](const SourceToken& token) { return token.kind != keyword || code_.spare.holds(token.text); });
    }
    const bool has_arrow = std::ranges::any_of(hunk_.new_rows, [&](std::size_t other) {
      return new_rows_[other].spelling.find("=>") != std::string_view::npos;
    });
    if (!all_tokens([&](const SourceToken& token) {
          return token.kind == mark || code_.offered.holds(token.text) || (has_arrow && token.text == "return");
        }))
      return false;
    bool took_any = false;
    for (const SourceToken& token : row.tokens)
      took_any |= token.kind != mark && token.kind != keyword && code_.spare.take(token.text);
    return took_any;
  }

  const std::vector<Row>& old_rows_;
  const std::vector<Row>& new_rows_;
  const RowHunk& hunk_;
  const RowPairs& pairs_;
  Side code_;
  Side comments_;
  std::set<std::string_view> untyped_;  // What the changed new rows hold outside their types.
  std::set<std::string_view> temporaries_;
  TokenBag in_place_of_temporaries_;
  std::map<std::size_t, std::vector<const SourceToken*>> unshared_;  // Of each paired row, what its pair lacks.
  std::map<std::size_t, std::optional<std::string_view>> lost_;
};
}  // namespace

std::vector<RowExchange> find_lost_rows(std::vector<Row> old_rows, std::vector<Row> new_rows) {
  const std::vector<RowHunk> hunks = unexplained_hunks(old_rows, new_rows);
  RowPairs pairs;
  for (const RowHunk& hunk : hunks)
    pairs.merge(pair_up(old_rows, hunk.old_rows, new_rows, hunk.new_rows, std::mem_fn(&Likeness::is_new_version)));
  std::set<std::size_t> paired;
  for (const auto& [old_row, new_row] : pairs) paired.insert(new_row);

  // Code that was extracted or moved may have been edited on the way. It left a call behind, or did not move alone.
  // A comment may have become a docstring.
  std::vector<std::size_t> moved;
  std::vector<std::size_t> fresh;
  for (const RowHunk& hunk : hunks) {
    const auto is_fresh = [&](std::size_t row) { return !paired.contains(row); };
    std::ranges::copy_if(hunk.new_rows, std::back_inserter(fresh), is_fresh);
    const bool left_a_call = std::ranges::any_of(hunk.new_rows, [&](std::size_t row) {
      return std::ranges::count(new_rows[row].tokens, SourceToken::Kind::name, &SourceToken::kind) > 0;
    });
    for (const auto& [row, part] : Explainer(old_rows, new_rows, hunk, pairs).lost_rows()) {
      if (!part && (left_a_call || hunk.has_moved_rows || old_rows[row].is_comment)) moved.push_back(row);
    }
  }
  const auto is_close = [](const Likeness& likeness) { return likeness.kept >= 0.6 && likeness.shared_names >= 2; };
  for (const auto& [old_row, new_row] : pair_up(old_rows, moved, new_rows, fresh, is_close)) {
    pairs.emplace(old_row, new_row);
    paired.insert(new_row);
  }

  std::vector<RowExchange> exchanges;
  for (const RowHunk& hunk : hunks) {
    RowExchange exchange{Explainer(old_rows, new_rows, hunk, pairs).lost_rows(), hunk.new_rows, hunk.new_rows};
    std::erase_if(exchange.fresh, [&](std::size_t row) { return paired.contains(row); });
    std::erase_if(exchange.lost,
                  [&](const auto& lost) { return is_imported_elsewhere(old_rows[lost.row], new_rows, hunks); });
    if (!exchange.lost.empty()) exchanges.push_back(std::move(exchange));
  }
  return exchanges;
}
}  // namespace completion
