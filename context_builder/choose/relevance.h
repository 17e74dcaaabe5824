// Estimates, over the reference graph, how likely each definition is to be used next.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "context_builder/index/graph.h"
#include "context_builder/syntax/source.h"

namespace context_builder {
// Gives the text of a file of the graph with its outline within reach, or null.
using SourceOf = std::function<SharedSource(FileId)>;
using WordWeights = std::unordered_map<Word, float>;

// Scores are relative: about 1 for a name that the file in hand already uses.
class Relevance {
 public:
  // `seeds` are the files being worked on, the latest first. `wanted` adds names that the cursor suggests.
  Relevance(const Graph& graph, const SourceOf& source_of, std::span<const SharedSource> seeds,
            const WordWeights& wanted = {});

  // The first `count` files by the worth of what they declare and their ties to the seeds.
  [[nodiscard]] std::vector<FileId> best_files(std::size_t count) const;
  // For a file that the graph does not hold, which can only be open in the editor, a middling value.
  [[nodiscard]] float tie(std::optional<FileId> file) const;
  // What a file's whole text is worth, as a source of definitions and as an example.
  [[nodiscard]] float worth(FileId file) const { return worth_[file]; }
  // One score for each definition of the outline.
  [[nodiscard]] std::vector<float> scores(const Source& source) const;

 private:
  void add_ties(const Source& seed, float weight, const SourceOf& source_of);
  void add_uses(const Source& seed, std::span<const Word> words, float weight);
  void add_peers(const Source& seed, std::span<const Word> words, float weight);
  void add_demand(NameId name, float demand);
  void weigh_files();
  [[nodiscard]] float chance_of_meaning(NameId name, float file_tie) const;
  [[nodiscard]] float reach(float file_tie, std::string_view family) const;
  [[nodiscard]] float family_factor(std::string_view family) const;

  const Graph& graph_;
  std::vector<std::string_view> families_;  // of the seeds
  WordWeights used_;                        // by the seeds, or wanted
  std::vector<float> ties_;                 // by file: how directly the seeds can see it
  std::vector<float> worth_;                // by file
  std::vector<float> name_demand_;          // by name: use by the seeds and by files like them
  std::vector<NameId> demanded_;            // the names that have some
};
}  // namespace context_builder
