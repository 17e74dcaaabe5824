#include "context_builder/libraries/listing.h"

#include <algorithm>
#include <set>

namespace context_builder {
namespace {
constexpr std::size_t most_overloads = 2;
constexpr std::size_t naming_percent = 20;
// The rest get theirs from what the signatures leave.
constexpr std::size_t summarised_first = 4;
constexpr int most_misses_in_a_row = 16;

std::string spelled(const Found& found, std::string_view indent, std::string_view ending, bool with_summary) {
  std::string text;
  for (const std::string_view line : support::split(found.symbol->signature, '\n'))
    (text.append(text.empty() ? "" : "\n") += indent) += line;
  text += ending;
  if (with_summary && !found.symbol->summary.empty())
    text.append("  ").append(found.surface->language->comments.line).append(" ") += found.symbol->summary;
  return text + '\n';
}

// One file's chosen signatures, in a form that reads as its language.
class FileListing {
 public:
  void add(const Found& found) {
    surface_ = found.surface;
    const bool is_type = found.symbol->kind == Kind::type && found.symbol->owner.empty();
    const std::string& type = is_type ? found.symbol->name : found.symbol->owner;
    if (std::ranges::count(groups_, type, &Group::type) == 0)
      groups_.push_back({type, is_type ? found : Resolver::owner_of(found)});
    if (!is_type) std::ranges::find(groups_, type, &Group::type)->members.push_back(found);
  }
  void add_summary(const Found& found) { summarised_.insert(found.symbol); }
  void add_name(const Found& found) {
    surface_ = found.surface;
    (names_ += names_.empty() ? "" : ", ") += found.symbol->name;
  }

  [[nodiscard]] Snippet snippet(const Budget& budget) const {
    const bool is_python = surface_->language->has(languages::Language::indented_blocks);
    std::string text;
    for (const auto& [type, heading, members] : groups_) {
      const bool has_body = heading && (is_python || !members.empty()) && !heading->symbol->signature.ends_with('}') &&
                            !heading->symbol->signature.ends_with(';') &&
                            surface_->language->modules.ecosystem != languages::Ecosystem::go;
      if (heading)
        text += spelled(*heading, "",
                        !has_body         ? ""
                        : !is_python      ? " {"
                        : members.empty() ? ": ..."
                                          : ":",
                        summarised_.contains(heading->symbol));
      for (const Found& member : members)
        text += spelled(member, has_body ? "    " : "", is_python && member.symbol->kind != Kind::value ? ": ..." : "",
                        summarised_.contains(member.symbol));
      if (has_body && !is_python) text += "}\n";
    }
    if (!names_.empty()) text.append(surface_->language->comments.line).append(" Also: ").append(names_) += '\n';
    const std::size_t tokens = budget.header_cost(surface_->path) + budget.count(text);
    return {surface_->file, surface_->path, std::move(text), tokens, true};
  }

 private:
  struct Group {
    std::string type;  // Empty for what is no member.
    std::optional<Found> heading;
    std::vector<Found> members;
  };

  const Surface* surface_ = nullptr;
  std::vector<Group> groups_;
  std::set<const Symbol*> summarised_;
  std::string names_;
};

class Listings {
 public:
  explicit Listings(const Budget& budget) : budget_(budget) {}

  // Makes the change to the listing of the definition's file if all then stay within `limit`.
  bool attempt(const Found& found, void (FileListing::*change)(const Found&), std::size_t limit) {
    const auto known = std::ranges::find(snippets_, found.surface->file, &Snippet::file);
    const std::size_t place = known - snippets_.begin();
    FileListing listing = known != snippets_.end() ? files_[place] : FileListing();
    (listing.*change)(found);
    Snippet snippet = listing.snippet(budget_);
    const std::size_t total = used_ + snippet.tokens - (known != snippets_.end() ? known->tokens : 0);
    if (total > limit) return false;
    used_ = total;
    files_.resize(std::max(files_.size(), place + 1));
    snippets_.resize(files_.size());
    files_[place] = std::move(listing);
    snippets_[place] = std::move(snippet);
    return true;
  }

  [[nodiscard]] std::size_t tokens_left(std::size_t limit) const { return limit - std::min(limit, used_); }
  [[nodiscard]] std::vector<Snippet> finish() && { return std::move(snippets_); }

 private:
  const Budget& budget_;
  std::vector<FileListing> files_;
  std::vector<Snippet> snippets_;
  std::size_t used_ = 0;
};
}  // namespace

void SignatureList::offer(const Found& found, float score) {
  const auto [place, is_new] = places_.try_emplace(found.symbol, offers_.size());
  if (is_new) offers_.push_back({found});
  offers_[place->second].score += score;
}

void SignatureList::offer(const Meaning& meaning, float score) {
  constexpr float overload_factor = 0.1F;
  for (std::size_t index = 0; index < std::min(meaning.definitions.size(), most_overloads); ++index)
    offer(meaning.definitions[index], index == 0 ? score : score * overload_factor);
}

std::vector<Snippet> SignatureList::take(const Budget& budget,
                                         const std::function<bool(const Found&)>& is_wanted) const {
  constexpr float overhead_bytes = 80;
  constexpr std::size_t most_bytes_per_token = 6;
  std::vector<Scored> ranked = offers_;
  std::ranges::stable_sort(ranked, std::greater{}, [](const Scored& each) {
    return each.score / (overhead_bytes + static_cast<float>(each.found.symbol->signature.size()));
  });
  Listings listings(budget);
  std::set<const Symbol*> settled;
  std::vector<Found> taken;
  const auto take_signatures = [&](std::size_t limit) {
    int misses = 0;
    for (auto each = ranked.begin(); each != ranked.end() && misses < most_misses_in_a_row; ++each) {
      const Found& found = each->found;
      if (settled.contains(found.symbol)) continue;
      const bool may_fit = found.symbol->signature.size() <= listings.tokens_left(limit) * most_bytes_per_token;
      ++misses;
      if (!may_fit) continue;
      if (is_wanted(found)) {
        if (!listings.attempt(found, &FileListing::add, limit)) continue;
        taken.push_back(found);
        if (taken.size() <= summarised_first) listings.attempt(found, &FileListing::add_summary, limit);
      }
      settled.insert(found.symbol);
      misses = 0;
    }
  };
  take_signatures(budget.tokens * (named_.empty() ? 100 : 100 - naming_percent) / 100);
  // The names stand in one list, whichever files define them.
  const Found* first = nullptr;
  for (const Found& member : named_) {
    if (settled.contains(member.symbol) || !is_wanted(member)) continue;
    if (first == nullptr) first = &member;
    if (!listings.attempt({first->module, first->surface, member.symbol}, &FileListing::add_name, budget.tokens)) break;
  }
  if (!named_.empty()) take_signatures(budget.tokens);
  for (const Found& found : taken) {
    if (!found.symbol->summary.empty() && !listings.attempt(found, &FileListing::add_summary, budget.tokens)) break;
  }
  return std::move(listings).finish();
}
}  // namespace context_builder
