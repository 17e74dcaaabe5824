// Scores are guesses at how likely a definition is to be needed next, in percent.
#include "context_builder/libraries/needs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "context_builder/libraries/offers.h"

namespace context_builder {
namespace {
constexpr float callee_score = 400;
constexpr float receiver_score = 200;  // Shared among its members.
constexpr float nearby_holder_score = 30;
constexpr float unused_import_score = 25;
constexpr float nearby_use_score = 10;
constexpr float far_use_score = 2;
constexpr float beside_receiver_factor = 0.02F;
constexpr float half_weight_lines = 6;

// Of the working set.
constexpr std::size_t in_demand_percent = 75;
constexpr std::size_t usual_percent = 35;
constexpr std::size_t standard_percent = 20;

std::string_view package_of(const Surface& surface) {
  return std::string_view(surface.path).substr(0, surface.path.find('/'));
}

class NeedFinder {
 public:
  NeedFinder(Resolver& resolver, const LibraryScope& scope, const Survey& survey, std::string_view text,
             std::size_t cursor)
      : resolver_(resolver),
        scope_(scope),
        survey_(survey),
        lines_(text),
        cursor_line_(lines_.line_at(cursor)),
        uses_(find_uses(resolver, scope, text, survey.variables_of(scope), cursor)) {
    weigh_uses();
    weigh_words();
  }

  Needs find() && {
    const bool has_receiver = uses_.receiver.is_known();
    offer_called(needs_.list, resolver_, uses_.callee, has_receiver ? callee_score / 8 : callee_score);
    std::vector<Found> members = share(resolver_.members(uses_.receiver), uses_.partial_word, receiver_score);
    if (is_third_party(uses_.callee) && !uses_.callee.definitions.empty())
      needs_.chief = uses_.callee.definitions.front().symbol->signature;
    if (is_third_party(uses_.receiver) && !members.empty()) needs_.chief = members.front().symbol->signature;
    needs_.list.name_the_rest(std::move(members));

    offer_nearby_uses(has_receiver ? beside_receiver_factor : 1);
    bool has_third_party = !nearby_.empty();
    if (!has_receiver) {
      offer_nearby_members();
      has_third_party |= offer_wholesale_imports();
    }
    needs_.percent = needs_.chief ? in_demand_percent : has_third_party ? usual_percent : standard_percent;
    return std::move(needs_);
  }

 private:
  struct Nearby {
    const Use* use;  // The nearest of one thing.
    float nearness = 0;
    std::size_t count = 0;
  };

  [[nodiscard]] float nearness_of(std::uint32_t line) const {
    return 1 / (1 + std::abs(static_cast<float>(line) - static_cast<float>(cursor_line_)) / half_weight_lines);
  }

  void weigh_uses() {
    std::map<const void*, std::size_t> places;
    for (const Use& use : uses_.all) {
      const float nearness = nearness_of(lines_.line_at(use.offset));
      const std::vector<Found>& definitions = use.meaning.definitions;
      if (!use.is_variable && !definitions.empty()) nearby_names_[definitions.front().symbol->name] += nearness;
      if (!is_third_party(use.meaning)) continue;
      const void* key =
          definitions.empty() ? static_cast<const void*>(use.meaning.module.get()) : definitions.front().symbol;
      if (places.try_emplace(key, nearby_.size()).second) nearby_.push_back({&use});
      Nearby& entry = nearby_[places[key]];
      if (nearness > entry.nearness) entry = {&use, nearness, entry.count};
      ++entry.count;
    }
    std::ranges::stable_sort(nearby_, std::greater{}, &Nearby::nearness);
  }

  void weigh_words() {
    constexpr std::uint32_t reach = 20;
    const LineRange range = lines_.widened({cursor_line_, cursor_line_}, reach);
    std::vector<Word> parts;
    for (std::uint32_t line = range.first; line <= range.last; ++line) {
      parts.clear();
      for_each_word(lines_[line], [&](std::string_view word) { append_parts(word, parts); });
      for (const Word part : parts) nearby_parts_[part] = std::max(nearby_parts_[part], nearness_of(line));
    }
  }

  // By its use in the repository and nearby, and by its likeness to the words nearby: `ImagePull` in `pullImage`.
  [[nodiscard]] float popularity(std::string_view name) const {
    std::vector<Word> parts;
    append_parts(name, parts);
    float likeness = 0;
    for (const Word part : parts) {
      if (const auto found = nearby_parts_.find(part); found != nearby_parts_.end())
        likeness += found->second / static_cast<float>(parts.size());
    }
    const auto used = nearby_names_.find(name);
    return survey_.popularity(name) + 3 * likeness +
           (used != nearby_names_.end() ? 1 + 2 * std::min(used->second, 2.0F) : 0);
  }

  std::vector<Found> share(std::vector<Found> members, std::string_view typed, float score) {
    return offer_members(needs_.list, std::move(members), typed, score,
                         [this](std::string_view name) { return popularity(name); });
  }

  // What is imported and not used yet is about to be.
  void offer_nearby_uses(float factor) {
    for (const auto& [use, nearness, count] : nearby_) {
      if (use->is_variable || use->meaning.definitions.empty()) continue;
      const bool is_unused =
          count == 1 &&
          std::ranges::count(scope_.imports, use->meaning.definitions.front().symbol->name, &Import::name) > 0;
      offer_called(needs_.list, resolver_, use->meaning,
                   factor * (is_unused ? unused_import_score : far_use_score + nearby_use_score * nearness));
    }
  }

  // Listing a large module would read much of it, so of a module only what the repository uses is offered.
  void offer_nearby_members() {
    constexpr std::size_t most_holders = 6;
    std::size_t holders = 0;
    for (const auto& [use, nearness, count] : nearby_) {
      if (!(use->is_variable || use->meaning.module) || ++holders > most_holders) continue;
      std::vector<Found> held =
          use->is_variable ? resolver_.members({nullptr, use->meaning.definitions}) : std::vector<Found>();
      for (const Survey::Counted& counted : survey_.used) {
        const Found& found = counted.meaning.definitions.front();
        if (!use->is_variable && found.symbol->owner.empty() &&
            package_of(*found.surface) == package_of(*use->meaning.module->surfaces.front()))
          held.push_back(found);
      }
      share(std::move(held), "", nearby_holder_score * nearness);
    }
  }

  // As of a header. Says whether there is one of a third party's.
  bool offer_wholesale_imports() {
    const std::string_view typed = uses_.partial_word;
    bool has_one = false;
    for (const Import& import : scope_.imports) {
      const Meaning imported =
          import.name.empty() ? resolver_.imported(scope_.installation, import, {scope_.file}) : Meaning();
      if (!imported.module || !is_third_party(imported)) continue;
      has_one = true;
      std::vector<Found> names = resolver_.members(imported);
      if (typed.empty()) std::erase_if(names, [&](const Found& each) { return each.module != imported.module; });
      share(std::move(names), typed, typed.empty() ? nearby_use_score : receiver_score);
    }
    return has_one;
  }

  Resolver& resolver_;
  const LibraryScope& scope_;
  const Survey& survey_;
  Lines lines_;
  std::uint32_t cursor_line_;
  Uses uses_;
  std::vector<Nearby> nearby_;  // Of third parties, the nearest first.
  std::map<std::string_view, float> nearby_names_;
  std::map<Word, float> nearby_parts_;
  Needs needs_;
};
}  // namespace

Needs find_needs(Resolver& resolver, const LibraryScope& scope, const Survey& survey, std::string_view text,
                 std::size_t cursor) {
  return NeedFinder(resolver, scope, survey, text, cursor).find();
}
}  // namespace context_builder
