#include "completion/next_edit/pattern.h"

#include <algorithm>

#include "languages/mask.h"

namespace completion::next_edit {
namespace {
constexpr std::size_t longest_wildcard = 40;

int nesting_of(std::string_view token) {
  return languages::is_opener(token.front()) ? 1 : languages::is_closer(token.front()) ? -1 : 0;
}

// Of the steps' runs of kept tokens with this index: how many all of them begin with, or end with.
std::size_t shared_tokens(std::span<const Step* const> steps, std::size_t run, bool from_end) {
  const Words& first = steps.front()->kept[run];
  std::size_t count = first.size();
  for (const Step* step : steps) {
    const Words& other = step->kept[run];
    count = std::min<std::size_t>(
        count, from_end
                   ? std::mismatch(first.rbegin(), first.rend(), other.rbegin(), other.rend()).first - first.rbegin()
                   : std::ranges::mismatch(first, other).in1 - first.begin());
  }
  return count;
}

// The index of the name before the innermost bracket that is still open.
std::optional<std::size_t> callee_in(const Words& lead) {
  int depth = 0;
  for (std::size_t at = lead.size(); at-- > 1;) {
    depth += nesting_of(lead[at]);
    if (depth > 0) return is_own_name(lead[at - 1]) ? std::optional(at - 1) : std::nullopt;
  }
  return std::nullopt;
}

// Where the example left the blanks at either end of a change as they were, so does this edit.
void keep_own_blanks(Edit& edit, std::string_view old_text, std::string_view example) {
  const auto trailing = [](std::string_view text) { return text.substr(text.find_last_not_of(" \t") + 1); };
  if (indentation(example) == indentation(edit.text) && (edit.begin == 0 || !is_blank(example))) {
    edit.begin += indentation(old_text).size();
    edit.text.erase(0, indentation(example).size());
  }
  if (!is_blank(example) && !is_blank(edit.text) && trailing(example) == trailing(edit.text)) {
    edit.end -= trailing(old_text).size();
    edit.text.resize(edit.text.size() - trailing(example).size());
  }
}

Step step_of(const RecentEdit& edit, std::span<const support::Change> changes) {
  const std::string_view before = edit.before;
  Step step{&edit, std::min(edit.range.begin + changes.front().after.begin, edit.range.end)};
  std::size_t from = line_start(before, changes.front().before.begin);
  for (const support::Change& change : changes) {
    step.kept.push_back(tokens_of(before.substr(from, change.before.begin - from)));
    step.removed.push_back(edit.removed(change));
    step.gaps.push_back(change.after.of(edit.after));
    step.old_gaps.push_back(change.before.of(before));
    from = change.before.end;
  }
  step.kept.push_back(tokens_of(before.substr(from, line_end(before, from) - from)));
  step.kept.front().insert(step.kept.front().begin(), "\n");
  step.kept.back().emplace_back("\n");
  return step;
}
}  // namespace

bool Step::is_like(const Step& other) const {
  return removed == other.removed && std::ranges::equal(gaps, other.gaps, {}, tokens_of, tokens_of);
}

std::vector<Step> steps_of(const RecentEdit& edit) {
  std::vector<Step> steps;
  std::vector<Step> singles;
  const std::span changes(edit.changes);
  for (std::size_t first = 0, end = 0; first < changes.size(); first = end) {
    for (end = first + 1; end < changes.size(); ++end) {
      if (changes[end].before.begin > line_end(edit.before, changes[end - 1].before.end)) break;
    }
    steps.push_back(step_of(edit, changes.subspan(first, end - first)));
    for (std::size_t at = first; at < end && end - first > 1; ++at)
      singles.push_back(step_of(edit, changes.subspan(at, 1)));
  }
  const bool keeps_lines = std::ranges::count(edit.before, '\n') == std::ranges::count(edit.after, '\n');
  for (Step& step : steps) step.is_whole = keeps_lines || steps.size() == 1;
  for (Step& step : singles)
    step.is_whole = std::ranges::all_of(singles, [&](const Step& other) { return other.is_like(step); });
  steps.insert(steps.end(), singles.begin(), singles.end());
  return steps;
}

void Pattern::add_tokens(std::span<const std::string_view> tokens) {
  for (const std::string_view token : tokens) {
    elements_.push_back({Element::Kind::token, token});
    if (is_own_name(token)) names_.push_back(token);
  }
}

// What comes before the first change. A change to the arguments of one function is known by that function.
void Pattern::add_lead(std::span<const Step* const> steps) {
  const std::span lead(steps.front()->kept.front());
  const std::size_t shared = shared_tokens(steps, 0, true);
  const std::optional<std::size_t> callee = callee_in(steps.front()->kept.front());
  const bool is_in_call = callee && std::ranges::all_of(steps, [&](const Step* step) {
                            const std::optional<std::size_t> own = callee_in(step->kept.front());
                            return own && step->kept.front()[*own] == lead[*callee];
                          });
  if (!is_in_call) return add_tokens(lead.last(std::min<std::size_t>(shared, is_sharp_ ? 2 : 6)));
  is_sharp_ = true;
  const std::size_t arguments = lead.size() - *callee - 2;
  add_tokens(lead.subspan(*callee, 2));
  if (shared < arguments + 2 || arguments > 0) elements_.push_back({Element::Kind::anything});
  add_tokens(lead.last(std::min({shared, arguments, std::size_t{1}})));
}

std::optional<Pattern> Pattern::of(std::span<const Step* const> steps) {
  const Step& first = *steps.front();
  Pattern pattern;
  pattern.gaps_ = first.gaps;
  pattern.old_gaps_ = first.old_gaps;
  pattern.is_sharp_ = std::ranges::any_of(first.removed.front(), is_own_name);
  pattern.add_lead(steps);
  for (std::size_t change = 0; change < first.gaps.size(); ++change) {
    pattern.elements_.push_back({Element::Kind::change_start});
    pattern.add_tokens(first.removed[change]);
    pattern.elements_.push_back({Element::Kind::change_end});
    if (const Words added = tokens_of(first.gaps[change]);
        first.removed[change].empty() && added.size() > pattern.insertion_.size())
      pattern.insertion_ = added;

    const std::span kept(first.kept[change + 1]);
    const std::size_t start = shared_tokens(steps, change + 1, false);
    if (change + 1 == first.gaps.size()) {
      pattern.add_tokens(kept.first(std::min<std::size_t>(start, pattern.is_sharp_ ? 2 : 4)));
    } else if (std::ranges::all_of(
                   steps, [&](const Step* step) { return std::ranges::equal(step->kept[change + 1], kept); })) {
      pattern.add_tokens(kept);
    } else {
      pattern.add_tokens(kept.first(std::min<std::size_t>(start, 2)));
      pattern.elements_.push_back({Element::Kind::anything});
    }
  }
  const auto is_word = [](const Element& each) { return is_identifier(each.token); };
  // A keyword may be what changes, as in `var` to `let`, but is too little to say where something is missing.
  const bool changes_word =
      std::ranges::any_of(first.removed, [](const Words& run) { return std::ranges::any_of(run, is_identifier); });
  const bool is_telling =
      !pattern.names_.empty() || changes_word || std::ranges::count_if(pattern.elements_, is_word) > 1;
  return is_telling ? std::optional(std::move(pattern)) : std::nullopt;
}

// `marks` gets the token at which each change starts and ends, and last the end of the match.
bool Pattern::matches(const Words& tokens, std::size_t at, std::size_t element, std::vector<std::size_t>& marks) const {
  for (; element < elements_.size() && elements_[element].kind != Element::Kind::anything; ++element) {
    if (elements_[element].kind != Element::Kind::token) {
      marks.push_back(at);
    } else if (at == tokens.size() || tokens[at++] != elements_[element].token) {
      return false;
    }
  }
  if (element == elements_.size()) {
    marks.push_back(at);
    return true;
  }
  const std::size_t known = marks.size();
  int depth = 0;
  for (std::size_t end = at; end < tokens.size() && end - at <= longest_wildcard && depth >= 0; ++end) {
    if (depth == 0 && matches(tokens, end, element + 1, marks)) return true;
    marks.resize(known);
    if (tokens[end] == "\n" && depth == 0) break;
    depth += nesting_of(tokens[end]);
  }
  return false;
}

std::vector<Edit> Pattern::edits_in(std::string_view text) const {
  if (!std::ranges::all_of(names_, [&](std::string_view name) { return text.find(name) != std::string_view::npos; }))
    return {};
  Words tokens = tokens_of(text);
  tokens.insert(tokens.begin(), "\n");
  const auto start_of = [&](std::size_t at) -> std::size_t {
    return at == tokens.size() ? text.size() : tokens[at].data() - text.data();
  };
  const auto end_of = [&](std::size_t at) { return at == 0 ? 0 : start_of(at) + tokens[at].size(); };
  std::vector<Edit> edits;
  std::vector<std::size_t> marks;
  for (std::size_t at = 0; at < tokens.size(); ++at, marks.clear()) {
    if (!matches(tokens, at, 0, marks) || marks.front() == 0) continue;
    const std::span all(tokens);
    const bool is_there =
        !insertion_.empty() && gaps_.size() == 1 &&
        (std::ranges::equal(all.first(marks.front()).last(std::min(marks.front(), insertion_.size())), insertion_) ||
         std::ranges::mismatch(insertion_, all.subspan(marks.front())).in1 == insertion_.end());
    if (is_there) continue;
    // A further argument needs one before it.
    if (trim(gaps_.front()).starts_with(',') && is_listed(tokens[marks.front() - 1], "( [ { ,")) continue;
    const std::size_t begin = line_start(text, end_of(marks.front() - 1));
    const std::string_view lines = text.substr(begin, lines_down(text, start_of(marks[marks.size() - 2]), 1) - begin);
    if (!insertion_.empty() && std::ranges::any_of(insertion_, is_identifier) && has_run(tokens_of(lines), insertion_))
      continue;
    std::vector<Edit> changes;
    for (std::size_t change = 0; change < gaps_.size(); ++change) {
      Edit own{end_of(marks[2 * change] - 1) - begin, start_of(marks[(2 * change) + 1]) - begin,
               std::string(gaps_[change])};
      keep_own_blanks(own, lines.substr(own.begin, own.end - own.begin), old_gaps_[change]);
      if (!changes.empty()) own.begin = std::max(own.begin, changes.back().end);
      own.end = std::max(own.begin, own.end);
      changes.push_back(std::move(own));
    }
    Edit edit = trimmed_edit(lines, apply_edits(lines, changes));
    edits.push_back({begin + edit.begin, begin + edit.end, std::move(edit.text)});
  }
  return edits;
}
}  // namespace completion::next_edit
