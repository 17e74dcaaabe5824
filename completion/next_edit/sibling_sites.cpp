// The lines that resemble one that an edit has changed, and still have what it took out.
#include <algorithm>

#include "completion/next_edit/pattern.h"
#include "completion/next_edit/sites.h"

namespace completion::next_edit {
namespace {
constexpr double least_likeness = 0.7;
constexpr double least_likeness_if_adjacent = 0.55;
constexpr std::uint32_t farthest_sibling = 150;  // In lines below.
constexpr std::size_t most_siblings = 2;
constexpr std::size_t most_steps = 6;
constexpr std::size_t longest_line = 240;

// The share of their tokens that two lines have in common. A name counts for more than a sign.
double likeness(const Words& one, Words other) {
  const auto weight = [](std::string_view token) { return is_own_name(token) ? 3.0 : 1.0; };
  double total = 0;
  double common = 0;
  for (const std::string_view token : other) total += weight(token);
  for (const std::string_view token : one) {
    total += weight(token);
    if (const auto found = std::ranges::find(other, token); found != other.end()) {
      common += 2 * weight(token);
      other.erase(found);
    }
  }
  return total > 0 ? common / total : 0;
}

struct ChangedLine {
  Words line;     // As it was.
  Words removed;  // Words that a sibling must have.
  Words shared;   // It must have one of these, unless it follows at once.
  Words added;    // Names that show the change to be there already.
};

ChangedLine changed_line_of(const Step& step) {
  ChangedLine changed;
  for (std::size_t at = 0; at < step.kept.size(); ++at) {
    std::ranges::copy(step.kept[at], back_inserter(changed.line));
    if (at < step.removed.size()) std::ranges::copy(step.removed[at], back_inserter(changed.line));
  }
  std::erase(changed.line, "\n");
  for (const std::string_view gap : step.gaps) {
    std::ranges::copy_if(tokens_of(gap), back_inserter(changed.added), [&](std::string_view token) {
      return is_identifier(token) && std::ranges::count(changed.line, token) == 0;
    });
  }
  for (const Words& removed : step.removed)
    std::ranges::copy_if(removed, back_inserter(changed.removed), [&](std::string_view token) {
      return is_identifier(token) && std::ranges::none_of(step.gaps, [&](std::string_view gap) {
               return has_run(tokens_of(gap), {&token, 1});
             });
    });
  changed.shared = changed.removed;
  if (changed.shared.empty()) std::ranges::copy_if(changed.line, back_inserter(changed.shared), is_own_name);
  return changed;
}

struct Lookalike {
  std::uint32_t line;
  double likeness;
};

std::vector<Lookalike> lookalikes(const Situation& situation, const RecentEdit& edit, const ChangedLine& changed) {
  const context_builder::Source& source = *edit.source;
  const std::uint32_t next = source.lines.line_at(edit.range.end);
  std::vector<Lookalike> found;
  for (std::uint32_t line = 0; line < std::min(source.lines.count(), next + farthest_sibling); ++line) {
    const std::string_view code = source.lines[line];
    const auto is_in_line = [&](std::string_view name) { return code.find(name) != std::string_view::npos; };
    const bool is_adjacent = line == next || line == next + 1;
    if (code.size() > longest_line || (!is_adjacent && std::ranges::none_of(changed.shared, is_in_line)) ||
        situation.is_edited(edit.source, source.lines.start_of(line)))
      continue;
    const Words tokens = tokens_of(code);
    const auto has = [&](std::string_view name) { return std::ranges::count(tokens, name) > 0; };
    if (!std::ranges::all_of(changed.removed, has) ||
        (!changed.added.empty() && std::ranges::all_of(changed.added, has)))
      continue;
    const double score = likeness(changed.line, tokens);
    if (score >= (is_adjacent ? least_likeness_if_adjacent : least_likeness)) found.push_back({line, score});
  }
  return found;
}
}  // namespace

void add_siblings(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites) {
  if (is_blank(edit.before) || is_blank(edit.after) ||
      import_around(situation.finder.blocks(edit.source), edit.range.begin))
    return;
  const support::Lines& lines = edit.source->lines;
  std::vector<Lookalike> found;
  const std::vector<Step> steps = steps_of(edit);
  for (const Step& step : std::span(steps).first(std::min(steps.size(), most_steps))) {
    const std::vector<Lookalike> own = lookalikes(situation, edit, changed_line_of(step));
    // Where the user has left such a line alone further up, the change is seldom meant for all of them.
    if (!own.empty() && lines.start_of(own.front().line) >= edit.range.end)
      std::ranges::copy(own, back_inserter(found));
  }
  std::ranges::stable_sort(found, {}, [](const Lookalike& each) { return std::pair(-each.likeness, each.line); });
  for (const Lookalike& each : std::span(found).first(std::min(found.size(), most_siblings)))
    sites.push_back(
        {Site::Kind::sibling, edit.source, {lines.start_of(each.line), lines.start_of(each.line + 1)}, &edit});
}
}  // namespace completion::next_edit
