// Lists every cross-file use in a repository, and draws holes from them.
#include "context_builder/quality/holes.h"

#include <algorithm>
#include <map>
#include <random>
#include <unordered_set>

#include "context_builder/index/graph.h"
#include "context_builder/quality/corpus.h"

namespace context_builder {
namespace {
// Shorter names, such as `get`, are as likely to mean something from a library.
constexpr std::size_t shortest_name = 4;
constexpr std::size_t longest_line = 200;

struct Defined {
  const Source* source;
  const Definition* definition;
};
// By language family and name.
using Definitions = std::map<std::pair<std::string_view, std::string_view>, std::vector<Defined>>;

struct Use {
  const Source* source;
  const Name* reference;
  const std::vector<Defined>* defined;
};

bool is_defined_once_elsewhere(const std::vector<Defined>& all, const Source& user) {
  const auto module_of = [](const Defined& each) { return last_part_of(module_path(each.source->file.native())); };
  return std::ranges::all_of(all, [&](const Defined& each) {
    const bool is_same_module = each.source == all[0].source ||
                                (user.has(languages::Language::preprocessor) && module_of(each) == module_of(all[0]));
    return is_same_module && each.source != &user && each.definition->kind != Kind::value;
  });
}

// Or one name in a list of imports.
bool is_import(std::string_view code) {
  const bool is_lone_name = code.size() <= last_word(code.substr(0, code.find(','))).size() + 1;
  return is_lone_name || code.starts_with("import ") || code.starts_with("from ") || code.starts_with("use ");
}

std::vector<Use> cross_file_uses(const Definitions& definitions, const Source& source) {
  std::vector<Use> uses;
  for (const Name& reference : source.outline().references) {
    const auto found = definitions.find({source.language->family, reference.spelling});
    const std::string_view code = trim(source.lines[reference.line]);
    if (found == definitions.end() || reference.spelling.size() < shortest_name || code.size() > longest_line) continue;
    if (is_import(code) || !is_defined_once_elsewhere(found->second, source)) continue;
    uses.push_back({&source, &reference, &found->second});
  }
  return uses;
}

bool occurs_once(std::string_view code, const std::vector<SharedSource>& sources) {
  int found = 0;
  for (const SharedSource& source : sources) {
    for (auto at = source->text->find(code); at != std::string::npos; at = source->text->find(code, at + 1)) {
      if (++found > 1) return false;
    }
  }
  return true;
}

Hole hole_at(const Use& use) {
  const Source& source = *use.source;
  const std::string_view line = source.lines[use.reference->line];
  const std::size_t offset = source.lines.start_of(use.reference->line) + indentation(line).size();
  const std::string_view hidden = line.substr(indentation(line).size());
  Hole hole{.file = source.file,
            .line = use.reference->line + 1,
            .text = std::make_shared<std::string>(std::string(*source.text).erase(offset, hidden.size())),
            .offset = offset,
            .hidden = std::string(hidden),
            .name = std::string(use.reference->spelling)};
  for (const auto& [holder, definition] : *use.defined) {
    hole.needed.push_back({holder->path, std::string(trim(holder->lines[definition->name.line]))});
  }
  return hole;
}
}  // namespace

bool Hole::is_answered_by(std::string_view path, std::string_view shown) const {
  return std::ranges::any_of(needed, [&](const NeededLine& each) {
    return each.path == path && shown.find(each.line) != std::string_view::npos;
  });
}

std::vector<Hole> cut_holes(const WorkspaceOptions& workspace, std::size_t count, std::uint64_t seed) {
  const std::vector<SharedSource> sources = read_corpus(workspace);
  Definitions definitions;
  for (const SharedSource& source : sources) {
    if (source->language == nullptr) continue;
    for (const Definition& definition : source->outline().definitions) {
      definitions[{source->language->family, definition.name.spelling}].push_back({source.get(), &definition});
    }
  }
  std::vector<Use> uses;
  for (const SharedSource& source : sources) {
    if (source->language != nullptr) std::ranges::copy(cross_file_uses(definitions, *source), back_inserter(uses));
  }

  // Fisher and Yates, written out: std::shuffle may differ between standard libraries.
  std::mt19937_64 random(seed);
  std::vector<Hole> holes;
  std::unordered_set<const char*> tried_lines;
  for (; !uses.empty() && holes.size() < count; uses.pop_back()) {
    std::swap(uses.back(), uses[random() % uses.size()]);
    const std::string_view code = trim(uses.back().source->lines[uses.back().reference->line]);
    if (tried_lines.insert(code.data()).second && occurs_once(code, sources)) holes.push_back(hole_at(uses.back()));
  }
  return holes;
}
}  // namespace context_builder
