#include "completion/next_edit/signatures.h"

#include <algorithm>

#include "languages/mask.h"

namespace completion::next_edit {
namespace {
std::optional<names::Occurrence> function_at(const names::Blocks& blocks, const RecentEdit& edit) {
  const auto list = blocks.brackets_around(edit.range.begin);
  const bool is_in_list = list && blocks.mask[list->begin] == '(';
  if (!is_in_list && (edit.before.empty() || edit.after.empty())) return std::nullopt;
  const std::size_t line =
      blocks.line_of(is_in_list ? list->begin : blocks.offset_of(blocks.token_from(edit.range.begin)));
  for (const std::string_view word : tokens_of(blocks.code_of(line))) {
    const std::size_t offset = blocks.offset_of(word);
    if (!is_own_name(word) || !arguments_after(blocks, offset + word.size())) continue;
    for (const names::Occurrence& each : occurrences_of(blocks, std::array{word})) {
      if (each.range.begin == offset && each.declares) return each;
    }
  }
  return std::nullopt;
}

std::vector<std::string> parameters_in(const names::Blocks& blocks, ByteRange list) {
  std::vector<std::string> parameters;
  for (const ByteRange item : items_in(blocks, list)) parameters.emplace_back(item.of(blocks.text));
  return parameters;
}
}  // namespace

std::optional<ChangedSignature> changed_signature(Situation& situation, const RecentEdit& edit) {
  const names::Blocks& home = situation.finder.blocks(edit.source);
  const std::optional<names::Occurrence> function = edit.is_intact() ? function_at(home, edit) : std::nullopt;
  if (!function) return std::nullopt;
  const std::string_view name = function->range.of(home.text);
  const std::string earlier = edit.undone_text();
  const names::Blocks old(home.language, earlier);
  const std::vector<names::Occurrence> then = occurrences_of(old, std::array{name});
  const auto same = std::ranges::find_if(then, [&](const names::Occurrence& each) {
    return each.declares && each.range.begin >= std::min(function->range.begin, edit.range.begin) &&
           each.range.begin < edit.range.begin + edit.before.size();
  });
  const std::optional<ByteRange> old_list = same != then.end() ? arguments_after(old, same->range.end) : std::nullopt;
  if (!old_list) return std::nullopt;
  const ByteRange list = *arguments_after(home, function->range.end);
  ChangedSignature signature{{edit.source, *function},      name,
                             arity_of(old, *old_list),      arity_of(home, list),
                             parameters_in(old, *old_list), parameters_in(home, list)};
  if (!is_listed(name, "__init__ constructor")) return signature;
  const auto type = type_around(home, function->range.begin);
  const auto declaration =
      type ? situation.finder.declaration(edit.source, home.offset_of(type->name), {type->name}) : std::nullopt;
  if (!declaration) return std::nullopt;
  signature.function = *declaration;
  signature.name = type->name;
  return signature;
}

bool any_call(Situation& situation, const ChangedSignature& signature, const std::function<bool(const Call&)>& visit) {
  const names::Found& function = signature.function;
  for (const SharedSource& source : situation.in_visiting_order(situation.finder.users(function, signature.name))) {
    const names::Blocks& blocks = situation.finder.blocks(source);
    std::vector<names::Occurrence> uses = situation.finder.uses_in(source, function, {signature.name});
    std::ranges::sort(uses, {},
                      [&](const names::Occurrence& use) { return situation.turn_of(source, use.range.begin); });
    for (const names::Occurrence& use : uses) {
      const bool is_itself = source == function.source && use.range == function.occurrence.range;
      const auto arguments =
          languages::is_code(blocks.mask[use.range.begin]) ? arguments_after(blocks, use.range.end) : std::nullopt;
      // `class Derived(Base)` calls nothing.
      if (arguments && !is_itself && blocks.token_before(use.range.begin) != "class" &&
          visit({source, use, *arguments}))
        return true;
    }
  }
  return false;
}

}  // namespace completion::next_edit
