#include "context_builder/libraries/offers.h"

#include <algorithm>
#include <map>

namespace context_builder {
bool is_third_party(const Meaning& meaning) {
  if (!meaning.definitions.empty()) return !meaning.definitions.front().is_standard();
  return meaning.module && !meaning.module->files.is_standard;
}

void offer_called(SignatureList& list, Resolver& resolver, const Meaning& meaning, float score) {
  list.offer(meaning, score);
  if (meaning.definitions.empty() || meaning.definitions.front().symbol->kind != Kind::type) return;
  for (const std::string& name :
       {std::string("__init__"), std::string("constructor"), meaning.definitions.front().symbol->name}) {
    const Meaning constructor = resolver.member({nullptr, meaning.definitions}, name);
    if (is_third_party(constructor) == is_third_party(meaning)) list.offer(constructor, score);
  }
}

std::vector<Found> offer_members(SignatureList& list, std::vector<Found> members, std::string_view typed, float score,
                                 const std::function<float(std::string_view)>& popularity) {
  std::erase_if(members, [&](const Found& each) { return !each.symbol->name.starts_with(typed); });
  std::map<const Symbol*, float> weights;
  float total = 0;
  for (const Found& member : members) {
    const float used = popularity(member.symbol->name);
    const bool is_own = member.surface == members.front().surface;
    total += weights[member.symbol] =
        ((member.symbol->kind == Kind::function ? 0.2F : 0.1F) * (is_own ? 1 : 0.5F)) + used * used;
  }
  std::ranges::stable_sort(members, std::greater{}, [&](const Found& each) { return weights[each.symbol]; });
  for (const Found& member : members) list.offer(member, score * weights[member.symbol] / total);
  return members;
}
}  // namespace context_builder
