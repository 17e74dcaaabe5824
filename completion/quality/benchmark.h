// Does the context help? Measured on lines that are hidden in the user's own repository.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/chain.h"
#include "context_builder/quality/holes.h"
#include "context_builder/repository.h"
#include "engine/engine.h"

namespace completion::quality {
// Of `holes`, how many prompts held the definition that the hidden line needs.
struct Recall {
  std::size_t context_tokens = 0;
  std::size_t holes = 0;
  std::size_t ours = 0;
  std::size_t bm25 = 0;
};

// One kind of prompt. The lists have an entry for each hole, in the same order for every kind.
struct Scores {
  std::string prompt;
  std::vector<double> prompt_tokens;
  std::vector<double> exact_match;     // 1 if the suggestion is the hidden line, or else 0.
  std::vector<double> log_likelihood;  // Of the whole line, in nats.
};

// Has the model write the `hidden` rest of the line at the spot, and scores that text too.
void add_score(Scores& scores, engine::Engine& engine, const Format& format, const Spot& spot, const Chain& chain,
               const std::string& hidden);

// A hole whose line shows in any of the prompts that are compared counts for none of them.
class Benchmark {
 public:
  using Progress = std::function<void(std::size_t done, std::size_t holes)>;

  // Indexes the repository. Throws support::Error if it has no line to hide.
  Benchmark(engine::Engine& engine, const std::filesystem::path& root, Options options, std::size_t holes,
            std::uint64_t seed);

  // Each takes up to `holes` of those that were cut. Recall needs only the tokenizer, so any size will do.
  [[nodiscard]] std::vector<Recall> recall(std::span<const std::size_t> sizes, std::size_t holes,
                                           const Progress& progress);
  // The product's own prompt comes first. `context_tokens` is at most `largest_scored_size`.
  [[nodiscard]] std::vector<Scores> score(std::size_t context_tokens, std::size_t holes, const Progress& progress);
  [[nodiscard]] std::size_t largest_scored_size() const;

 private:
  // Spread over all that were cut.
  [[nodiscard]] std::vector<context_builder::Hole> some_holes(std::size_t count) const;

  engine::Engine& engine_;
  Options options_;
  context_builder::WorkspaceOptions workspace_;
  context_builder::Repository repository_;
  std::vector<context_builder::Hole> holes_;
};
}  // namespace completion::quality
