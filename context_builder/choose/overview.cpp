// Files go by how much the rest of the repository uses them, and so do the names within a file.
#include "context_builder/choose/overview.h"

#include <algorithm>
#include <numeric>

namespace context_builder {
namespace {
std::vector<std::string_view> main_names(const Graph& graph, const Source& source, std::size_t most) {
  const auto worth = [&](const Definition* definition) {
    const auto name = graph.find_name(definition->name.word);
    const float use = name ? graph.popularity(*name) / static_cast<float>(graph.declaring(*name).size()) : 0;
    return std::tuple(!definition->parent && definition->kind != Kind::value, definition->kind == Kind::type, use);
  };
  std::vector<const Definition*> definitions;
  for (const Definition& definition : source.outline().definitions) {
    if (!definition.name.spelling.starts_with('_')) definitions.push_back(&definition);
  }
  std::ranges::stable_sort(definitions, std::greater{}, worth);
  std::vector<std::string_view> names;
  for (const Definition* definition : definitions) {
    const std::string_view name = definition->name.spelling;
    if (names.size() < most && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  // Names view the text, so this is the text's order.
  std::ranges::sort(names, {}, &std::string_view::data);
  return names;
}
}  // namespace

std::vector<Piece> choose_overview(const Graph& graph, SavedFiles& saved, const Budget& budget) {
  std::vector<FileId> files(graph.file_count());
  std::iota(files.begin(), files.end(), 0);
  std::ranges::stable_sort(files, std::greater{}, [&](FileId file) {
    return std::tuple(!graph[file].family.empty(), graph[file].is_code, graph.standing(file));
  });

  constexpr std::size_t tokens_per_name = 4;
  const std::size_t most_names =
      std::clamp<std::size_t>(budget.tokens / tokens_per_name / std::max<std::size_t>(files.size(), 1), 3, 24);
  std::vector<Piece> pieces;
  std::size_t tokens = 0;
  for (const FileId file : files) {
    const SharedSource source = saved.current(graph[file].file);
    if (!source) continue;
    Piece piece{.file = source->file, .path = source->path, .fingerprint = source->fingerprint};
    std::string shown;
    if (graph[file].is_code) {
      for (const std::string_view name : main_names(graph, *source, most_names)) {
        piece.text.append(name).push_back('\n');
        shown.append(" ").append(name);
      }
    }
    piece.tokens = budget.header_cost(piece.path) + budget.count(shown);
    tokens += piece.tokens;
    if (tokens > budget.tokens) break;
    pieces.push_back(std::move(piece));
  }
  std::ranges::sort(pieces, {}, &Piece::path);
  return pieces;
}
}  // namespace context_builder
