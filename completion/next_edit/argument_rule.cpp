// Carries to the calls those changes of a signature that leave no choice: a parameter has gone, or they have moved.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "completion/next_edit/rules.h"
#include "completion/next_edit/signatures.h"
#include "languages/mask.h"

namespace completion::next_edit {
namespace {
// With the comma on one side of it.
Edit without_item(const std::vector<ByteRange>& items, std::size_t index) {
  if (index + 1 < items.size()) return {items[index].begin, items[index + 1].begin, ""};
  return {index > 0 ? items[index - 1].end : items[index].begin, items[index].end, ""};
}

// By position, only a call that gives every argument is known to have this one.
bool gives_by_position(const names::Blocks& blocks, const Call& call, const names::Arity& signature,
                       std::size_t index) {
  const names::Arity given = arity_of(blocks, call.arguments);
  return !given.is_open && given.all == signature.all && (call.name.declares || index < given.required);
}

std::optional<Edit> dropped(const names::Blocks& blocks, const Call& call, const ChangedSignature& signature) {
  const auto [gone, rest] = std::ranges::mismatch(signature.old_parameters, signature.parameters);
  if (!std::equal(gone + 1, signature.old_parameters.end(), rest)) return std::nullopt;
  const std::vector<ByteRange> items = items_in(blocks, call.arguments);
  const std::string keyword = std::string(languages::first_word(*gone)) + '=';
  const auto named =
      std::ranges::find_if(items, [&](ByteRange item) { return item.of(blocks.mask).starts_with(keyword); });
  if (named != items.end()) return without_item(items, named - items.begin());
  const std::size_t index = gone - signature.old_parameters.begin();
  return gives_by_position(blocks, call, signature.was, index) ? std::optional(without_item(items, index))
                                                               : std::nullopt;
}

std::optional<Edit> reordered(const names::Blocks& blocks, const Call& call, const ChangedSignature& signature) {
  if (!gives_by_position(blocks, call, signature.was, signature.was.all - 1)) return std::nullopt;
  const std::vector<ByteRange> items = items_in(blocks, call.arguments);
  std::vector<Edit> moves;
  for (std::size_t at = 0; at < items.size(); ++at) {
    const std::size_t from =
        std::ranges::find(signature.old_parameters, signature.parameters[at]) - signature.old_parameters.begin();
    moves.push_back(
        {items[at].begin - items[0].begin, items[at].end - items[0].begin, std::string(items[from].of(blocks.text))});
  }
  const std::string_view all = ByteRange{items.front().begin, items.back().end}.of(blocks.text);
  const std::string moved = apply_edits(all, moves);
  return moved != all ? std::optional(Edit{items.front().begin, items.back().end, moved}) : std::nullopt;
}
}  // namespace

bool offer_arguments(Situation& situation, const RecentEdit& edit, const Take& take) {
  const std::optional<ChangedSignature> signature =
      edit.was_offered ? std::nullopt : changed_signature(situation, edit);
  if (!signature || signature->was.is_open) return false;
  const bool has_lost_one = signature->parameters.size() + 1 == signature->old_parameters.size();
  // Only the history tells which calls have been reordered, and it forgets the oldest of many accepted offers.
  const auto is_later_offer = [&](const RecentEdit& other) { return other.was_offered && other.id > edit.id; };
  const bool is_reordered = signature->parameters != signature->old_parameters &&
                            std::ranges::is_permutation(signature->parameters, signature->old_parameters) &&
                            std::cmp_less(std::ranges::count_if(situation.edits, is_later_offer),
                                          context_builder::EditHistory::most_offered_edits);
  if (!has_lost_one && !is_reordered) return false;
  const std::string cause = fmt::format("arguments {}({})", signature->name, fmt::join(signature->parameters, ", "));
  return any_call(situation, *signature, [&](const Call& call) {
    if (is_reordered && situation.is_edited(call.source, call.arguments)) return false;
    const std::optional<Edit> mended =
        (is_reordered ? reordered : dropped)(situation.finder.blocks(call.source), call, *signature);
    return mended && take({call.source, *mended, Origin::argument, cause});
  });
}
}  // namespace completion::next_edit
