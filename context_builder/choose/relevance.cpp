// score(definition) = demand(its name) × P(the name means this file's) + tie(its file) × prior
//
// Demand comes from the seeds' own references, from files that use the same rare names as a seed (its peers), and
// from the whole repository. Ties come from imports, folders and shared names. The weights are estimates, not a fit;
// `foretype bench --quality` judges a change to them.
#include "context_builder/choose/relevance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "context_builder/index/imports.h"

namespace context_builder {
namespace {
constexpr std::size_t most_seeds = 8;
// A name that more files declare says next to nothing about any of them.
constexpr std::size_t most_rivals = 32;

// Ties.
constexpr float least_tie = 0.03F;
constexpr float open_file_tie = 0.5F;
constexpr float folder_tie = 0.1F;
constexpr float scope_folder_tie = 0.7F;
constexpr float tie_through_import = 0.3F;
constexpr float tie_through_header = 0.5F;
constexpr float tie_through_reexport = 0.7F;
constexpr float shared_name_tie = 0.1F;

// Demand.
constexpr float mention_demand = 0.3F;
constexpr float peer_demand = 1.0F;
constexpr float repository_demand = 0.1F;
constexpr float declaring_share = 0.7F;  // a peer that declares a name mentions it, but may not use it
constexpr float least_demand = 0.02F;
constexpr std::size_t most_peers = 24;

// Scores.
constexpr float tied_prior = 0.01F;
constexpr float member_prior = 0.03F;
constexpr float value_factor = 0.15F;
constexpr float global_value_factor = 0.5F;
constexpr float constructor_factor = 0.5F;
constexpr float private_factor = 0.3F;
constexpr float foreign_factor = 0.02F;
constexpr float untied_factor = 0.3F;

// The first `count` indices by falling value, and then by rising index.
std::vector<FileId> highest(const std::vector<float>& values, std::size_t count) {
  std::vector<FileId> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, order.size());
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(count), {},
                            [&](FileId file) { return std::pair(-values[file], file); });
  order.resize(count);
  return order;
}

// `parser` for parser.h, parser.cpp, test_parser.py and parser.test.ts.
std::string_view stem_without_test(std::string_view file) {
  std::string_view name = last_part_of(file);
  name = name.substr(0, name.find('.'));
  if (name.starts_with("test_")) name.remove_prefix(5);
  for (const std::string_view suffix : {"_test", "_spec", "Test", "Tests"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

float onward_tie(const Source& imported) {
  if (module_path(imported.file.native()) == folder_of(imported.file.native())) return tie_through_reexport;
  return imported.has(languages::Language::preprocessor) ? tie_through_header : tie_through_import;
}

std::unordered_set<Word> referred_words(const Source& source) {
  std::unordered_set<Word> words;
  for (const Name& reference : source.outline().references) words.insert(reference.word);
  return words;
}
}  // namespace

Relevance::Relevance(const Graph& graph, const SourceOf& source_of, std::span<const SharedSource> seeds,
                     const WordWeights& wanted)
    : graph_(graph),
      used_(wanted),
      ties_(graph.file_count(), least_tie),
      worth_(graph.file_count()),
      name_demand_(graph.name_count()) {
  for (std::size_t age = 0; age < std::min(seeds.size(), most_seeds); ++age) {
    const float weight = 1.0F / static_cast<float>(1 + 2 * age);
    families_.push_back(seeds[age]->family());
    add_ties(*seeds[age], weight, source_of);
    const std::vector<Word> words = distinct_words(*seeds[age]->text);
    add_uses(*seeds[age], words, weight);
    add_peers(*seeds[age], words, weight);
  }
  for (const auto& [word, weight] : used_) {
    if (const auto name = graph_.find_name(word)) add_demand(*name, weight);
  }
  weigh_files();
}

void Relevance::add_ties(const Source& seed, float weight, const SourceOf& source_of) {
  std::vector<float> ties(graph_.file_count());
  const auto raise = [&](FileId file, float tie) { return tie > std::exchange(ties[file], std::max(tie, ties[file])); };
  const std::string& path = seed.file.native();
  if (const auto self = graph_.find_file(path)) ties[*self] = 1;

  // Breadth first, so each file is met by its shortest chain of imports.
  constexpr std::size_t most_followed = 64;
  std::vector<FileId> reached;
  for (const FileId file : imported_files(graph_, seed)) {
    if (raise(file, 1)) reached.push_back(file);
  }
  for (std::size_t next = 0; next < std::min(reached.size(), most_followed); ++next) {
    const SharedSource source = source_of(reached[next]);
    const float tie = source ? ties[reached[next]] * onward_tie(*source) : 0;
    if (tie < 2 * least_tie) continue;
    for (const FileId file : imported_files(graph_, *source)) {
      if (raise(file, tie)) reached.push_back(file);
    }
  }

  const bool folder_is_scope = seed.language == nullptr || seed.language->modules.folder_is_scope;
  for (const FileId file : graph_.files_in(folder_of(path)))
    raise(file, folder_is_scope ? scope_folder_tie : folder_tie);
  for (const FileId file : graph_.modules_named(stem_without_test(path))) {
    raise(file, folder_of(graph_[file].file) == folder_of(path) ? 1 : open_file_tie);
  }
  for (const Word word : referred_words(seed)) {
    const auto name = graph_.find_name(word);
    if (!name || graph_.declaring(*name).size() > 2) continue;
    for (const FileId file : graph_.declaring(*name)) ties[file] += shared_name_tie;
  }
  for (FileId file = 0; file < ties.size(); ++file) ties_[file] += weight * std::min(ties[file], 2.0F);
}

void Relevance::add_uses(const Source& seed, std::span<const Word> words, float weight) {
  const std::unordered_set<Word> referred = referred_words(seed);
  for (const Word word : words) used_[word] += weight * (referred.contains(word) ? 1 : mention_demand);
}

void Relevance::add_peers(const Source& seed, std::span<const Word> words, float weight) {
  // Cosine similarity over names, each weighted by its rarity.
  constexpr std::size_t commonest = 300;
  std::vector<float> likeness(graph_.file_count());
  for (const Word word : words) {
    const auto name = graph_.find_name(word);
    if (!name || graph_.mentioning(*name).size() > commonest) continue;
    const float rarity =
        std::log(static_cast<float>(graph_.file_count() + 1) / static_cast<float>(graph_.mentioning(*name).size() + 1));
    for (const FileId file : graph_.mentioning(*name)) likeness[file] += rarity * rarity;
  }
  for (FileId file = 0; file < likeness.size(); ++file) {
    likeness[file] /= std::sqrt(static_cast<float>(graph_.mentioned_by(file).size() + 10));
    likeness[file] *= likeness[file];
  }
  if (const auto self = graph_.find_file(seed.file.native())) likeness[*self] = 0;

  const std::vector<FileId> peers = highest(likeness, most_peers);
  float total = 0;
  for (const FileId peer : peers) total += likeness[peer];
  if (total == 0) return;
  for (const FileId peer : peers) {
    const float share = weight * likeness[peer] / total;
    worth_[peer] += 10 * share;
    for (const NameId name : graph_.mentioned_by(peer)) add_demand(name, peer_demand * share);
    for (const NameId name : graph_.declared_by(peer)) name_demand_[name] -= peer_demand * share * declaring_share;
  }
}

void Relevance::add_demand(NameId name, float demand) {
  if (demand > 0 && name_demand_[name] == 0) demanded_.push_back(name);
  name_demand_[name] += demand;
}

// Visits every file but only the names in demand: a large repository has half a million.
void Relevance::weigh_files() {
  std::vector<float> reaches(ties_.size());
  for (FileId id = 0; id < ties_.size(); ++id) {
    const SkimmedFile& file = graph_[id];
    ties_[id] *= file.is_code ? family_factor(file.family) : foreign_factor;
    reaches[id] = reach(ties_[id], file.family);
    worth_[id] += ties_[id] + reaches[id] * repository_demand * graph_.standing(id);
    if (!file.is_code && last_part_of(file.file).starts_with("README")) worth_[id] += least_tie;
  }
  for (const NameId name : demanded_) {
    if (name_demand_[name] < least_demand || graph_.declaring(name).size() > most_rivals) continue;
    const float chance_per_tie = chance_of_meaning(name, least_tie) / least_tie;
    for (const FileId file : graph_.declaring(name)) {
      worth_[file] += name_demand_[name] * std::min(1.0F, ties_[file] * chance_per_tie) * reaches[file];
    }
  }
}

// That a use of the name means the definition in a file with this tie, and not another file's.
float Relevance::chance_of_meaning(NameId name, float file_tie) const {
  const std::span<const FileId> rivals = graph_.declaring(name);
  float ties = 0;
  if (rivals.size() > most_rivals) {
    ties = 1 + least_tie * static_cast<float>(rivals.size());
  } else {
    for (const FileId file : rivals) ties += ties_[file];
  }
  return file_tie / std::max(file_tie, ties);
}

// That it means something in the repository at all, and not in a library.
float Relevance::reach(float file_tie, std::string_view family) const {
  return family_factor(family) * std::min(1.0F, untied_factor + file_tie);
}

float Relevance::family_factor(std::string_view family) const {
  if (families_.empty()) return family.empty() ? untied_factor : 1;
  return std::ranges::find(families_, family) != families_.end() ? 1 : foreign_factor;
}

std::vector<FileId> Relevance::best_files(std::size_t count) const { return highest(worth_, count); }

float Relevance::tie(std::optional<FileId> file) const { return file ? ties_[*file] : open_file_tie; }

std::vector<float> Relevance::scores(const Source& source) const {
  const float file_tie = tie(graph_.find_file(source.file.native()));
  const float file_reach = reach(file_tie, source.family());
  const auto demand = [&](Word word) {
    if (const auto name = graph_.find_name(word)) {
      return (name_demand_[*name] + repository_demand * graph_.popularity(*name)) * chance_of_meaning(*name, file_tie);
    }
    const auto found = used_.find(word);
    return found == used_.end() ? 0 : found->second * std::min(file_tie, 1.0F);
  };

  std::vector<float> scores;
  const Definition* previous = nullptr;
  float overloads = 0;
  for (const Definition& definition : source.outline().definitions) {
    const std::string_view name = definition.name.spelling;
    const float holder = definition.parent ? std::min(scores[*definition.parent], 2.0F) : 0;
    float score = demand(definition.name.word) * file_reach + file_tie * tied_prior;
    if (definition.kind == Kind::value) score *= definition.parent ? value_factor : global_value_factor;
    score += holder * member_prior;
    if (name == "__init__" || name == "constructor" || name == "initialize") {
      score = holder * constructor_factor;
    } else if (name.starts_with('_') || name.starts_with('#')) {
      score *= private_factor;
    }
    // One overload says most of what the next would.
    overloads = previous != nullptr && previous->name.word == definition.name.word ? overloads + 1 : 1;
    previous = &definition;
    scores.push_back(score / overloads);
  }
  return scores;
}
}  // namespace context_builder
