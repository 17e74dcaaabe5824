// score(definition) = demand(its name) × P(the name means this file's) + tie(its file) × prior
//
// Demand comes from the seeds' own references, from files that use the same rare names as a seed (its peers), and
// from the whole repository. Ties come from imports, folders and shared names. The weights were set on the recall
// benchmark of docs/context.md.
#include "context_builder/choose/relevance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "context_builder/index/imports.h"

namespace context_builder {
namespace {
constexpr std::size_t most_seeds = 8;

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
std::string_view subject_of(std::string_view file) {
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
  return imported.language != nullptr && imported.language->family == "c" ? tie_through_header : tie_through_import;
}

std::string_view family_of(const Source& source) { return source.language ? source.language->family : ""; }
}  // namespace

Relevance::Relevance(const Graph& graph, const SourceOf& source_of, std::span<const SharedSource> seeds,
                     const WordWeights& wanted)
    : graph_(graph),
      used_(wanted),
      ties_(graph.file_count(), least_tie),
      worth_(graph.file_count()),
      name_demand_(graph.name_count()),
      name_ties_(graph.name_count()) {
  for (std::size_t age = 0; age < std::min(seeds.size(), most_seeds); ++age) {
    const float weight = 1.0F / static_cast<float>(1 + 2 * age);
    families_.push_back(family_of(*seeds[age]));
    add_ties(*seeds[age], weight, source_of);
    add_uses(*seeds[age], weight);
    add_peers(*seeds[age], weight);
  }
  for (const auto& [word, weight] : used_) {
    if (const auto name = graph_.find_name(word)) name_demand_[*name] += weight;
  }
  weigh_files();
}

void Relevance::add_ties(const Source& seed, float weight, const SourceOf& source_of) {
  std::vector<float> ties(graph_.file_count());
  const auto raise = [&](FileId file, float tie) { return tie > ties[file] && (ties[file] = tie) > 0; };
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

  const bool folder_is_scope = seed.language == nullptr || seed.language->folder_is_scope;
  for (const FileId file : graph_.files_in(folder_of(path)))
    raise(file, folder_is_scope ? scope_folder_tie : folder_tie);
  for (const FileId file : graph_.modules_named(subject_of(path))) {
    raise(file, folder_of(graph_[file].file) == folder_of(path) ? 1 : open_file_tie);
  }
  std::vector<Word> referred;
  for (const Name& reference : seed.outline().references) referred.push_back(reference.word);
  std::ranges::sort(referred);
  referred.erase(std::unique(referred.begin(), referred.end()), referred.end());
  for (const Word word : referred) {
    const auto name = graph_.find_name(word);
    if (!name || graph_.declaring(*name).size() > 2) continue;
    for (const FileId file : graph_.declaring(*name)) ties[file] += shared_name_tie;
  }
  for (FileId file = 0; file < ties.size(); ++file) ties_[file] += weight * std::min(ties[file], 2.0F);
}

void Relevance::add_uses(const Source& seed, float weight) {
  WordWeights uses;
  for (const Word word : distinct_words(*seed.text)) uses[word] = mention_demand;
  for (const Name& reference : seed.outline().references) uses[reference.word] = 1;
  for (const auto& [word, use] : uses) used_[word] += weight * use;
}

void Relevance::add_peers(const Source& seed, float weight) {
  // Cosine similarity over names, each weighted by its rarity.
  constexpr std::size_t commonest = 500;
  std::vector<float> likeness(graph_.file_count());
  for (const Word word : distinct_words(*seed.text)) {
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
    for (const NameId name : graph_.mentioned_by(peer)) name_demand_[name] += peer_demand * share;
    for (const NameId name : graph_.declared_by(peer)) name_demand_[name] -= peer_demand * share * declaring_share;
  }
}

void Relevance::weigh_files() {
  for (FileId file = 0; file < ties_.size(); ++file) {
    ties_[file] *= graph_[file].is_code ? family_factor(graph_[file].family) : foreign_factor;
    for (const NameId name : graph_.declared_by(file)) name_ties_[name] += ties_[file];
  }
  for (FileId file = 0; file < ties_.size(); ++file) {
    float declared = 0;
    for (const NameId name : graph_.declared_by(file)) declared += demand(name) / name_ties_[name];
    worth_[file] +=
        ties_[file] * (1 + declared * family_factor(graph_[file].family) * std::min(1.0F, untied_factor + ties_[file]));
    if (last_part_of(graph_[file].file).starts_with("README")) worth_[file] += least_tie;
  }
}

float Relevance::family_factor(std::string_view family) const {
  if (families_.empty()) return family.empty() ? untied_factor : 1;
  return std::ranges::find(families_, family) != families_.end() ? 1 : foreign_factor;
}

float Relevance::demand(NameId name) const {
  const auto users =
      static_cast<float>(graph_.mentioning(name).size()) - static_cast<float>(graph_.declaring(name).size());
  return name_demand_[name] +
         repository_demand * std::sqrt(std::max(users, 0.0F) / static_cast<float>(graph_.file_count()));
}

float Relevance::demand(Word word) const {
  if (const auto name = graph_.find_name(word)) return demand(*name);
  const auto found = used_.find(word);
  return found == used_.end() ? 0 : found->second;
}

std::vector<FileId> Relevance::best_files(std::size_t count) const { return highest(worth_, count); }

float Relevance::tie(std::optional<FileId> file) const { return file ? ties_[*file] : open_file_tie; }

std::vector<float> Relevance::scores(const Source& source) const {
  const float file_tie = tie(graph_.find_file(source.file.native()));
  const float reach = family_factor(family_of(source)) * std::min(1.0F, untied_factor + file_tie);
  const std::vector<Definition>& definitions = source.outline().definitions;
  std::vector<float> scores;
  std::unordered_map<Word, int> namesakes;
  for (const Definition& definition : definitions) {
    const auto name = graph_.find_name(definition.name.word);
    const float is_meant = name ? file_tie / std::max(file_tie, name_ties_[*name]) : std::min(file_tie, 1.0F);
    const float holder = definition.parent ? std::min(scores[*definition.parent], 2.0F) : 0;
    const std::string_view spelling = definition.name.spelling;
    const bool is_constructor = spelling == "__init__" || spelling == "constructor" || spelling == "initialize";
    float score = demand(definition.name.word) * is_meant * reach + file_tie * tied_prior + holder * member_prior;
    if (is_constructor) {
      score = holder * constructor_factor;
    } else if (spelling.starts_with('_') || spelling.starts_with('#')) {
      score *= private_factor;
    }
    if (definition.kind == Kind::value) score *= definition.parent ? value_factor : global_value_factor;
    // One overload says most of what the next would.
    scores.push_back(score / static_cast<float>(++namesakes[definition.name.word]));
  }
  return scores;
}
}  // namespace context_builder
