#include "completion/next_edit/sites.h"

#include <algorithm>

#include "context_builder/secrets/masking.h"

namespace completion::next_edit {
namespace {
constexpr std::size_t most_edits_to_follow = 8;
constexpr std::size_t most_message_bytes = 200;

ByteRange line_around(const SharedSource& source, std::size_t offset) {
  return {line_start(*source->text, offset), lines_down(*source->text, offset, 1)};
}

void add_problems(Situation& situation, std::vector<Site>& sites) {
  for (const Problem& problem : situation.request.problems) {
    const SharedSource source = situation.open_source(problem.file);
    if (!source || problem.line >= source->lines.count()) continue;
    const ByteRange lines = line_around(source, source->lines.start_of(problem.line));
    // The line that is being typed is unfinished, and not wrong.
    if (situation.edits.front().holds(source, lines.begin)) continue;
    // A message may quote the value on its line.
    if (lines.of(*source->text).find(context_builder::secret_placeholder) != std::string_view::npos) continue;
    const std::string message =
        context_builder::masked(problem.file, problem.message.substr(0, problem.message.find('\n')));
    sites.push_back({Site::Kind::problem, source, lines, &situation.edits.front(),
                     message.substr(0, character_start(message, most_message_bytes))});
  }
}
}  // namespace

std::vector<Site> find_sites(Situation& situation) {
  std::vector<Site> found;
  add_problems(situation, found);
  for (const auto add : {add_callers, add_orphans}) {
    std::size_t followed = 0;
    for (const RecentEdit& edit : situation.edits) {
      if (!edit.was_offered && edit.is_intact() && followed++ < most_edits_to_follow) add(situation, edit, found);
    }
  }
  add_siblings(situation, situation.edits.front(), found);
  std::ranges::stable_sort(found, {}, &Site::kind);
  std::vector<Site> sites;
  for (Site& site : found) {
    const auto is_same = [&](const Site& other) {
      return other.source == site.source && other.lines.begin == site.lines.begin;
    };
    if ((situation.request.may_leave_file || site.source == situation.here) && std::ranges::none_of(sites, is_same))
      sites.push_back(std::move(site));
  }
  return sites;
}

Site site_at_cursor(const Situation& situation) {
  return {Site::Kind::cursor, situation.here, line_around(situation.here, situation.cursor), &situation.edits.front()};
}

std::vector<const RecentEdit*> evidence_for(const Situation& situation, const Site& site, std::size_t most) {
  if (situation.touches_secret(*site.cause)) return {};
  std::vector<const RecentEdit*> edits{site.cause};
  for (const RecentEdit& edit : situation.edits) {
    if (edits.size() < most && &edit != site.cause && !situation.touches_secret(edit)) edits.push_back(&edit);
  }
  std::ranges::sort(edits, {}, &RecentEdit::id);
  return edits;
}
}  // namespace completion::next_edit
