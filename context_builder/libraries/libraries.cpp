#include "context_builder/libraries/libraries.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "context_builder/libraries/offers.h"
#include "context_builder/size_limits.h"

namespace context_builder {
namespace {
constexpr float focus_use_score = 3;
constexpr float passage_use_score = 10;
constexpr float named_score = 30;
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

void Libraries::read_ahead(const std::filesystem::path& file, std::string_view text, const std::stop_token& stop) {
  const std::shared_ptr<const Survey> known = survey(Reading::disk, stop);
  const std::optional<LibraryScope> scope = scope_of(file, text, Reading::disk);
  if (!scope) return;
  Resolver resolver(cache_, Reading::disk, stop);
  const Uses uses =
      find_uses(resolver, *scope, text.substr(0, limits::searched_bytes_of_file), known->variables_of(*scope));
  for (const auto& [name, meaning] : uses.variables) static_cast<void>(resolver.members(meaning));
}

Needs Libraries::needs_at(const Cursor& cursor, Reading reading) {
  const std::optional<LibraryScope> scope = scope_of(cursor.file, *cursor.text, reading);
  if (!scope) return {};
  const std::size_t reach =
      reading == Reading::cached ? limits::library_bytes_in_request : limits::searched_bytes_of_file;
  const std::size_t offset = std::min(cursor.offset, cursor.text->size());
  const std::size_t start = offset > reach ? std::min(support::lines_down(*cursor.text, offset - reach, 1), offset) : 0;
  Resolver resolver(cache_, reading);
  return find_needs(resolver, *scope, *survey(reading),
                    std::string_view(*cursor.text).substr(start, offset - start + reach / 4), offset - start);
}

std::shared_ptr<const Survey> Libraries::survey(Reading reading, const std::stop_token& stop) {
  const std::shared_ptr<const Graph> graph = index_.graph();
  std::unique_lock lock(mutex_);
  if (reading == Reading::cached || surveyed_.lock() == graph) return survey_;
  lock.unlock();
  std::vector<SurveyedFile> files;
  for (const FileId id : files_to_survey(*graph)) {
    const SharedSource source = saved_.current((*graph)[id].file);
    if (auto scope = source ? scope_of(source->file, *source->text, Reading::disk) : std::nullopt)
      files.push_back({source->text, std::move(*scope)});
  }
  Resolver resolver(cache_, Reading::disk, stop);
  const auto made = std::make_shared<const Survey>(make_survey(resolver, files));
  lock.lock();
  if (stop.stop_requested()) return survey_;
  surveyed_ = graph;
  return survey_ = made;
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
      if (is_inside && !use.is_variable) offer_called(list, resolver, use.meaning, passage_use_score * weight);
      const bool is_named = !use.meaning.definitions.empty() && is_said(use.meaning.definitions.front());
      if (is_inside || is_named || (rank == 0 && use.meaning.module)) offer_holder(use.meaning, named_score * weight);
    }
  }
  for (const auto& [meaning, uses] : known->used) {
    const bool is_named = is_said(meaning.definitions.front());
    offer_called(list, resolver, meaning, is_named ? named_score : std::sqrt(uses) / 10);
    if (is_named) offer_holder(meaning, named_score);
  }
  return take(list, budget);
}

std::optional<std::uint64_t> library_fingerprint(const std::filesystem::path& file) {
  const std::optional<support::FileStamp> stamp = support::stamp_of(file);
  return stamp ? std::optional(static_cast<std::uint64_t>(stamp->changed_ns) ^ stamp->bytes) : std::nullopt;
}
}  // namespace context_builder
