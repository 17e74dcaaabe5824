// Scores are guesses at how likely a definition is to be written next, times a hundred.
#include "context_builder/libraries/libraries.h"

#include <algorithm>
#include <cmath>

#include "context_builder/size_limits.h"

namespace context_builder {
namespace {
constexpr float callee_score = 400;
constexpr float receiver_score = 200;  // Shared among its members.
constexpr float nearby_holder_score = 30;
constexpr float nearby_use_score = 10;
constexpr float import_score = 2;
constexpr float focus_use_score = 3;
constexpr float half_weight_lines = 6;

// Of the working set.
constexpr std::size_t in_demand_percent = 70;
constexpr std::size_t usual_percent = 30;
constexpr std::size_t standard_percent = 20;

bool is_third_party(const Meaning& meaning) {
  if (!meaning.definitions.empty()) return !meaning.definitions.front().is_standard();
  return meaning.module && !meaning.module->files.is_standard;
}

// A type is called through its constructor.
void offer_called(SignatureList& list, Resolver& resolver, const Meaning& meaning, float score) {
  list.offer(meaning, score);
  if (meaning.definitions.empty() || meaning.definitions.front().symbol->kind != Kind::type) return;
  for (const std::string& name :
       {std::string("__init__"), std::string("constructor"), meaning.definitions.front().symbol->name}) {
    const Meaning constructor = resolver.member({nullptr, meaning.definitions}, name);
    if (is_third_party(constructor) == is_third_party(meaning)) list.offer(constructor, score);
  }
}

// Shares the score among the members that begin with `typed`, by how much each is used. Gives them, the likeliest
// first.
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
}  // namespace

std::optional<LibraryScope> Libraries::scope_of(const std::filesystem::path& file, std::string_view text,
                                                Reading reading) {
  const languages::Language* language = languages::with_grammar(file.native());
  if (language == nullptr) return std::nullopt;
  auto installation = cache_.installation_for(file, language->modules.ecosystem, reading);
  if (!installation) return std::nullopt;
  // Imports stand at the top.
  if (reading == Reading::cached) text = text.substr(0, limits::library_bytes_in_request);
  std::vector<Import> imports = installation->imports_in(without_comments(*language, text));
  return LibraryScope{file, language, std::move(installation), std::move(imports)};
}

void Libraries::read_ahead(const std::filesystem::path& file, std::string_view text) {
  const std::optional<LibraryScope> scope = scope_of(file, text, Reading::disk);
  if (!scope) return;
  Resolver resolver(cache_, Reading::disk);
  const Uses uses = find_uses(resolver, *scope, text.substr(0, limits::surveyed_bytes / 8),
                              survey(Reading::disk)->variables_of(*scope));
  for (const auto& [name, meaning] : uses.variables) static_cast<void>(resolver.members(meaning));
}

Libraries::Needs Libraries::needs_at(const Cursor& cursor, Reading reading) {
  const std::optional<LibraryScope> scope = scope_of(cursor.file, *cursor.text, reading);
  if (!scope) return {};
  const std::shared_ptr<const Survey> known = survey(reading);
  const std::size_t reach = reading == Reading::cached ? limits::library_bytes_in_request : limits::surveyed_bytes / 8;
  const std::size_t offset = std::min(cursor.offset, cursor.text->size());
  const std::size_t start = offset > reach ? std::min(support::lines_down(*cursor.text, offset - reach, 1), offset) : 0;
  const std::string_view text = std::string_view(*cursor.text).substr(start, offset - start + reach / 4);
  Resolver resolver(cache_, reading);
  const Uses uses = find_uses(resolver, *scope, text, known->variables_of(*scope), offset - start);

  // The nearest mention of each thing counts.
  const Lines lines(text);
  std::map<std::string_view, float> nearby_names;
  std::map<const void*, std::size_t> places;
  std::vector<std::pair<const Use*, float>> nearby;
  for (const Use& use : uses.all) {
    const float distance =
        std::abs(static_cast<float>(lines.line_at(use.offset)) - static_cast<float>(lines.line_at(offset - start)));
    const float nearness = 1 / (1 + distance / half_weight_lines);
    const std::vector<Found>& definitions = use.meaning.definitions;
    if (!use.is_variable && !definitions.empty()) nearby_names[definitions.front().symbol->name] += nearness;
    if (!is_third_party(use.meaning)) continue;
    const void* key =
        definitions.empty() ? static_cast<const void*>(use.meaning.module.get()) : definitions.front().symbol;
    if (places.try_emplace(key, nearby.size()).second) nearby.emplace_back(&use, 0);
    if (auto& [nearest, most] = nearby[places[key]]; nearness > most) nearby[places[key]] = {&use, nearness};
  }
  const auto popularity = [&](std::string_view name) {
    const auto found = nearby_names.find(name);
    return known->popularity(name) + (found != nearby_names.end() ? 1 + 2 * std::min(found->second, 2.0F) : 0);
  };

  Needs needs{.percent = usual_percent};
  offer_called(needs.list, resolver, uses.callee, uses.receiver.is_known() ? callee_score / 8 : callee_score);
  std::vector<Found> members =
      offer_members(needs.list, resolver.members(uses.receiver), uses.partial_word, receiver_score, popularity);
  if (is_third_party(uses.callee) && !uses.callee.definitions.empty())
    needs.chief = uses.callee.definitions.front().symbol->signature;
  if (is_third_party(uses.receiver) && !members.empty()) needs.chief = members.front().symbol->signature;
  needs.list.name_the_rest(std::move(members));
  if (needs.chief) needs.percent = in_demand_percent;

  // Without a receiver, the line may go on with anything that is imported, or with a member of anything nearby.
  const bool has_receiver = uses.receiver.is_known();
  const float factor = has_receiver ? 0.02F : 1;
  constexpr std::size_t most_holders = 6;
  std::ranges::stable_sort(nearby, std::greater{}, [](const auto& each) { return each.second; });
  std::size_t holders = 0;
  for (const auto& [use, nearness] : nearby) {
    if (!use->is_variable)
      offer_called(needs.list, resolver, use->meaning, factor * (import_score + nearby_use_score * nearness));
    // Listing a large module reads much of it.
    if (has_receiver || !(use->is_variable || use->meaning.module) || ++holders > most_holders) continue;
    std::vector<Found> held;
    if (use->is_variable) held = resolver.members(use->meaning);
    for (const auto& [meaning, count] : known->used) {
      const Found& found = meaning.definitions.front();
      if (!use->is_variable && found.symbol->owner.empty() &&
          *std::filesystem::path(found.surface->path).begin() ==
              *std::filesystem::path(use->meaning.module->surfaces.front()->path).begin())
        held.push_back(found);
    }
    offer_members(needs.list, std::move(held), "", nearby_holder_score * nearness, popularity);
  }
  bool has_third_party = !nearby.empty();
  for (const Import& import : scope->imports) {
    const Meaning module = import.name.empty() && !has_receiver
                               ? resolver.imported(scope->installation, import, {scope->file})
                               : Meaning();
    if (!is_third_party(module) || !module.module) continue;
    has_third_party = true;
    std::vector<Found> own = resolver.members(module);
    if (uses.partial_word.empty()) std::erase_if(own, [&](const Found& each) { return each.module != module.module; });
    offer_members(needs.list, std::move(own), uses.partial_word,
                  uses.partial_word.empty() ? nearby_use_score : receiver_score, popularity);
  }
  if (!has_third_party && !needs.chief) needs.percent = standard_percent;
  return needs;
}

std::vector<Snippet> Libraries::take(const SignatureList& list, const Budget& budget, const Pack& in_use) {
  return list.take(budget, [&](const Found& found) {
    const std::string_view signature = found.symbol->signature;
    const auto has_it = [&](const Piece& piece) {
      return piece.file.native() == found.surface->file.native() &&
             piece.text.find(signature.substr(signature.rfind('\n') + 1)) != std::string::npos;
    };
    const std::optional<Found> owner = Resolver::owner_of(found);
    return std::ranges::none_of(in_use.pieces, has_it) && !exclusion_.withholds_library(found.surface->file) &&
           !(owner && exclusion_.withholds_library(owner->surface->file));
  });
}

std::vector<Piece> Libraries::pack(std::span<const SharedSource> focus, const Budget& budget) {
  const std::shared_ptr<const Survey> known = survey(Reading::disk);
  Resolver resolver(cache_, Reading::disk);
  SignatureList list;
  for (const auto& [meaning, uses] : known->used) offer_called(list, resolver, meaning, std::sqrt(uses));
  for (std::size_t age = 0; age < focus.size(); ++age) {
    const std::optional<LibraryScope> scope = scope_of(focus[age]->file, *focus[age]->text, Reading::disk);
    if (!scope) continue;
    std::map<const Symbol*, float> counts;
    for (const Use& use : find_uses(resolver, *scope, *focus[age]->text, known->variables_of(*scope)).all) {
      if (use.is_variable || use.meaning.definitions.empty() || !is_third_party(use.meaning)) continue;
      const float count = ++counts[use.meaning.definitions.front().symbol];
      offer_called(list, resolver, use.meaning, focus_use_score / (count * static_cast<float>(1 + age)));
    }
  }
  std::vector<Piece> pieces;
  for (Snippet& snippet : take(list, budget)) {
    const std::optional<std::uint64_t> version = library_fingerprint(snippet.file);
    if (version)
      pieces.push_back(
          {snippet.file, std::move(snippet.path), std::move(snippet.text), false, *version, snippet.tokens, true});
  }
  return pieces;
}

std::vector<Snippet> Libraries::for_passages(std::span<const Passage> passages, std::string_view words,
                                             const Budget& budget) {
  const std::shared_ptr<const Survey> known = survey(Reading::disk);
  const std::vector<Word> said = distinct_words(words);
  const auto is_said = [&](const Found& found) {
    return std::ranges::binary_search(said, word_of(found.symbol->name));
  };
  const auto popularity = [&](std::string_view name) { return known->popularity(name); };
  Resolver resolver(cache_, Reading::disk);
  SignatureList list;
  std::set<const void*> listed;
  const auto offer_holder = [&](const Meaning& holder, float score) {
    const void* key = holder.module ? static_cast<const void*>(holder.module.get()) : holder.definitions.front().symbol;
    if (!listed.insert(key).second) return;
    const std::vector<Found> members = resolver.members(holder);
    for (const Found& member : members) {
      if (is_said(member)) offer_called(list, resolver, {nullptr, {member}}, score);
    }
    if (!holder.module) offer_members(list, members, "", score / 4, popularity);
  };
  for (std::size_t rank = 0; rank < passages.size(); ++rank) {
    const Source& source = *passages[rank].source;
    const std::optional<LibraryScope> scope = scope_of(source.file, *source.text, Reading::disk);
    if (!scope) continue;
    const float weight = 1 / static_cast<float>(1 + rank);
    for (const Use& use : find_uses(resolver, *scope, *source.text, known->variables_of(*scope)).all) {
      if (!is_third_party(use.meaning)) continue;
      const bool is_inside = passages[rank].lines.contains(source.lines.line_at(use.offset));
      if (is_inside && !use.is_variable) offer_called(list, resolver, use.meaning, nearby_use_score * weight);
      const bool is_named = !use.meaning.definitions.empty() && is_said(use.meaning.definitions.front());
      if (is_inside || is_named || (rank == 0 && use.meaning.module))
        offer_holder(use.meaning, nearby_holder_score * weight);
    }
  }
  for (const auto& [meaning, uses] : known->used) {
    const bool is_named = is_said(meaning.definitions.front());
    offer_called(list, resolver, meaning, is_named ? nearby_holder_score : std::sqrt(uses) / 10);
    if (is_named) offer_holder(meaning, nearby_holder_score);
  }
  return take(list, budget);
}

std::optional<std::uint64_t> library_fingerprint(const std::filesystem::path& file) {
  const std::optional<support::FileStamp> stamp = support::stamp_of(file);
  return stamp ? std::optional(static_cast<std::uint64_t>(stamp->changed_ns) ^ stamp->bytes) : std::nullopt;
}
}  // namespace context_builder
