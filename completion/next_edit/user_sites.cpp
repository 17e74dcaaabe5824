// The users of a declaration that an edit has changed or removed.
#include <algorithm>
#include <set>
#include <utility>

#include "completion/next_edit/sites.h"
#include "languages/mask.h"

namespace completion::next_edit {
namespace {
constexpr std::size_t most_sites_of_a_name = 8;
constexpr std::size_t most_lines_of_a_call = 8;

ByteRange whole_lines(std::string_view text, ByteRange range) {
  return {line_start(text, range.begin), lines_down(text, range.end, 1)};
}

// The function whose name or parameters an edit has touched.
std::optional<names::Found> function_at(Situation& situation, const RecentEdit& edit) {
  const names::Blocks& blocks = situation.finder.blocks(edit.source);
  const auto list = blocks.brackets_around(edit.range.begin);
  const bool is_in_list = list && blocks.mask[list->begin] == '(';
  const std::size_t line =
      blocks.line_of(is_in_list ? list->begin : blocks.offset_of(blocks.token_from(edit.range.begin)));
  if (!is_in_list && edit.after.empty()) return std::nullopt;
  for (const std::string_view word : tokens_of(blocks.code_of(line))) {
    const std::size_t offset = blocks.offset_of(word);
    if (!is_own_name(word) || !arguments_after(blocks, offset + word.size())) continue;
    for (const names::Occurrence& each : occurrences_of(blocks, std::array{word})) {
      if (each.range.begin == offset && each.declares) return names::Found{edit.source, each};
    }
  }
  return std::nullopt;
}

SharedSource as_it_was(const RecentEdit& edit) {
  const context_builder::Source& now = *edit.source;
  const std::array undo{Edit{edit.range.begin, edit.range.end, edit.before}};
  return std::make_shared<const context_builder::Source>(
      now.file, now.path, std::make_shared<const std::string>(apply_edits(*now.text, undo)));
}
}  // namespace

void add_callers(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites) {
  std::optional<names::Found> function =
      edit.before.empty() && std::ranges::count(edit.after, '\n') > 2 ? std::nullopt : function_at(situation, edit);
  if (!function) return;
  names::Finder& finder = situation.finder;
  const names::Blocks& home = finder.blocks(edit.source);
  const ByteRange name_range = function->occurrence.range;
  const ByteRange list = *arguments_after(home, name_range.end);
  const ByteRange signature = whole_lines(home.text, {name_range.begin, list.end});
  std::string_view name = name_range.of(home.text);

  const SharedSource earlier = as_it_was(edit);
  const names::Blocks old(home.language, *earlier->text);
  std::optional<ByteRange> old_list;
  for (const names::Occurrence& each : occurrences_of(old, std::array{name})) {
    const bool is_near = each.range.begin >= std::min(signature.begin, edit.range.begin) &&
                         each.range.begin < std::max(signature.end, edit.range.begin + edit.before.size());
    if (each.declares && is_near && !old_list) old_list = arguments_after(old, each.range.end);
  }
  if (!old_list) return;
  const names::Arity was = arity_of(old, *old_list);
  const names::Arity is = arity_of(home, list);
  const Words old_parameters = tokens_of(old_list->of(old.text));
  const Words parameters = tokens_of(list.of(home.text));
  const bool is_reordered = parameters != old_parameters && std::ranges::is_permutation(parameters, old_parameters);
  if (was == is && !is_reordered) return;
  const bool is_extended =
      is.all > was.all && std::ranges::mismatch(old_parameters, parameters).in1 == old_parameters.end();
  if (is_listed(name, "__init__ constructor")) {
    const auto type = type_around(home, name_range.begin);
    function = type ? finder.declaration(edit.source, home.offset_of(type->name), {type->name}) : std::nullopt;
    if (!function) return;
    name = type->name;
  }

  const std::size_t limit = sites.size() + most_sites_of_a_name;
  for (const SharedSource& source : situation.in_visiting_order(finder.users(*function, name))) {
    const names::Blocks& blocks = finder.blocks(source);
    std::vector<names::Occurrence> uses = finder.uses_in(source, *function, {name});
    std::ranges::sort(uses, {},
                      [&](const names::Occurrence& use) { return situation.turn_of(source, use.range.begin); });
    for (const names::Occurrence& use : uses) {
      const auto call =
          languages::is_code(blocks.mask[use.range.begin]) ? arguments_after(blocks, use.range.end) : std::nullopt;
      if (!call || sites.size() == limit || (source == function->source && use.range == function->occurrence.range))
        continue;
      const ByteRange lines = whole_lines(blocks.text, {use.range.begin, call->end});
      const auto touches = [&](const RecentEdit& other) {
        return other.source == source && other.range.begin < lines.end && other.range.end > lines.begin;
      };
      const names::Arity given = arity_of(blocks, *call);
      // Only a call that was right and is now wrong. Another declaration, such as an override, must agree.
      const bool is_broken =
          use.declares ? given == was : was.takes(given) && (is_reordered ? given.all > 1 : !is.takes(given));
      const bool is_long = std::cmp_greater(std::ranges::count(lines.of(blocks.text), '\n'), most_lines_of_a_call);
      if (!is_broken || is_long || (is_reordered && std::ranges::any_of(situation.edits, touches))) continue;
      Site site{.kind = Site::Kind::caller, .source = source, .lines = lines, .cause = &edit, .name = name};
      if (!use.declares) site.arity = is;
      const std::string_view last = blocks.token_before(call->end);
      if (is_extended && given.all == was.all) {
        site.lead = ByteRange{lines.begin, blocks.offset_of(last) + last.size()}.of(blocks.text);
        if (last != "(" && last != ",") site.lead += ',';
      }
      sites.push_back(std::move(site));
    }
    if (sites.size() == limit) return;
  }
}

void add_orphans(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites) {
  const Words kept = tokens_of(edit.after);
  std::set<std::string_view> gone;
  for (const std::string_view name : tokens_of(edit.before)) {
    if (is_own_name(name) && std::ranges::count(kept, name) == 0 && gone.size() < 8) gone.insert(name);
  }
  if (gone.empty()) return;
  const names::Blocks& now = situation.finder.blocks(edit.source);
  const SharedSource earlier = as_it_was(edit);
  const names::Blocks old(now.language, *earlier->text);
  for (const std::string_view name : gone) {
    const std::vector<names::Occurrence> then = occurrences_of(old, std::array{name});
    const std::vector<names::Occurrence> left = occurrences_of(now, std::array{name});
    const auto was_declared_there = [&](const names::Occurrence& each) {
      return each.declares && each.range.begin >= edit.range.begin &&
             each.range.begin < edit.range.begin + edit.before.size();
    };
    const auto declaration = std::ranges::find_if(then, was_declared_there);
    if (declaration == then.end()) continue;
    const bool is_member = declaration->declares->reach == names::Binding::Reach::member;
    if (is_member && std::ranges::any_of(left, [](const names::Occurrence& each) { return each.declares.has_value(); }))
      continue;
    for (const names::Occurrence& use : left) {
      using enum names::Occurrence::Role;
      const bool is_orphan = is_member
                                 ? (use.role == member || use.role == key) &&
                                       (names::is_distinctive(name) || is_listed(use.qualifier, "self this"))
                                 : (use.role == plain || use.role == shorthand) && declaration_of(use, left) == nullptr;
      if (is_orphan && !situation.is_edited(edit.source, use.range.begin))
        sites.push_back({.kind = Site::Kind::orphan,
                         .source = edit.source,
                         .lines = whole_lines(now.text, use.range),
                         .cause = &edit,
                         .name = name});
    }
  }
}
}  // namespace completion::next_edit
