#include "context_builder/libraries/survey.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "context_builder/size_limits.h"

namespace context_builder {
std::vector<FileId> files_to_survey(const Graph& graph) {
  std::vector<FileId> files;
  std::size_t bytes = 0;
  for (FileId id = 0; id < graph.file_count(); ++id) {
    const languages::Language* language = languages::with_grammar(graph[id].file);
    if (language == nullptr || language->modules.ecosystem == languages::Ecosystem::none) continue;
    if (graph[id].bytes > limits::searched_bytes_of_file || graph[id].file.find("/vendor/") != std::string::npos)
      continue;
    files.push_back(id);
    bytes += graph[id].bytes;
  }
  // By the name's hash, so that a new file does not change the rest of the sample.
  const std::size_t stride = std::bit_ceil(1 + bytes / limits::surveyed_bytes);
  std::erase_if(files, [&](FileId id) {
    return (static_cast<std::uint32_t>(word_of(last_part_of(graph[id].file))) >> 8) % stride != 0;
  });
  return files;
}

float Survey::popularity(std::string_view member) const {
  const auto found = members.find(member);
  return found == members.end() ? 0 : std::log2(1 + found->second);
}

const Variables& Survey::variables_of(const LibraryScope& scope) const {
  static const Variables no_variables;
  const auto found = variables.find(scope.language->modules.ecosystem);
  return found == variables.end() ? no_variables : found->second;
}

Survey make_survey(Resolver& resolver, std::span<const SurveyedFile> files) {
  // A name has the type that it is most often given, if that is a third party's.
  Survey made;
  std::map<std::tuple<languages::Ecosystem, std::string, const Symbol*>, int> votes;
  std::map<std::pair<languages::Ecosystem, std::string>, int> most_votes;
  for (const auto& [text, scope] : files) {
    const languages::Ecosystem ecosystem = scope.language->modules.ecosystem;
    for (auto& [name, meaning] : find_uses(resolver, scope, *text, {}).variables) {
      if (meaning.definitions.front().is_standard()) continue;
      const int count = ++votes[{ecosystem, name, meaning.definitions.front().symbol}];
      if (int& most = most_votes[{ecosystem, name}]; count > most) {
        most = count;
        made.variables[ecosystem][name] = std::move(meaning);
      }
    }
  }

  // Each further use in one file counts for less.
  std::map<const Symbol*, std::size_t> places;
  for (const auto& [text, scope] : files) {
    const Uses uses = find_uses(resolver, scope, *text, made.variables_of(scope));
    std::map<const Symbol*, float> in_file;
    for (const std::string_view name : uses.unknown_members) made.members[std::string(name)] += 0.25F;
    for (const Use& use : uses.all) {
      if (use.is_variable || use.meaning.definitions.empty()) continue;
      const Found& found = use.meaning.definitions.front();
      made.members[found.symbol->name] += 1;
      if (found.is_standard()) continue;
      const auto [place, is_new] = places.try_emplace(found.symbol, made.used.size());
      if (is_new) made.used.push_back({use.meaning});
      made.used[place->second].uses += 1 / std::sqrt(++in_file[found.symbol]);
    }
  }
  return made;
}
}  // namespace context_builder
