// The lines that resemble one that an edit has changed, and still have what it took out.
#include <algorithm>

#include "completion/next_edit/pattern.h"
#include "completion/next_edit/sites.h"

namespace completion::next_edit {
namespace {
constexpr double least_likeness = 0.5;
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
}  // namespace

void add_siblings(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites) {
  if (is_blank(edit.before) || is_blank(edit.after)) return;
  if (import_around(situation.finder.blocks(edit.source), edit.range.begin)) return;
  std::vector<SharedSource> sources;
  for (const RecentEdit& each : situation.edits) {
    if (std::ranges::count(sources, each.source) == 0) sources.push_back(each.source);
  }
  std::vector<std::pair<double, Site>> found;
  const std::vector<Step> steps = steps_of(edit);
  for (const Step& step : std::span(steps).first(std::min(steps.size(), most_steps))) {
    const ChangedLine changed = changed_line_of(step);
    for (const SharedSource& source : situation.in_visiting_order(sources)) {
      for (std::uint32_t line = 0; line < source->lines.count(); ++line) {
        const std::string_view code = source->lines[line];
        const auto is_in_line = [&](std::string_view name) { return code.find(name) != std::string_view::npos; };
        const ByteRange range{source->lines.start_of(line), source->lines.start_of(line + 1)};
        const bool is_next_to_it = source == edit.source && range.begin >= edit.range.end &&
                                   range.begin < lines_down(*source->text, edit.range.end, 2);
        if (code.size() > longest_line || (!is_next_to_it && std::ranges::none_of(changed.shared, is_in_line)) ||
            situation.is_edited(source, range.begin))
          continue;
        const Words tokens = tokens_of(code);
        const auto has = [&](std::string_view name) { return std::ranges::count(tokens, name) > 0; };
        if (!changed.added.empty() && std::ranges::all_of(changed.added, has)) continue;
        const double score = likeness(changed.line, tokens);
        if (score >= least_likeness && std::ranges::all_of(changed.removed, has))
          found.emplace_back(score, Site{Site::Kind::sibling, source, range, &edit});
      }
    }
  }
  std::ranges::stable_sort(found, {}, [&](const auto& each) {
    return std::pair(-each.first, situation.turn_of(each.second.source, each.second.lines.begin));
  });
  const std::size_t limit = sites.size() + most_siblings;
  for (const auto& [score, site] : found) {
    const bool is_again = !sites.empty() && sites.back().source == site.source && sites.back().lines == site.lines;
    if (!is_again && sites.size() < limit) sites.push_back(site);
  }
}
}  // namespace completion::next_edit
