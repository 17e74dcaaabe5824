// The engine's jobs for the suggestions at one spot.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/answer/trim.h"
#include "completion/options.h"
#include "completion/prompt/chain.h"
#include "completion/suggestion.h"
#include "engine/engine.h"

namespace completion {
// The first choice is decoded greedily until it is whole. Each further one leaves it at the token of its first line
// where another was likeliest, and goes on greedily from there.
// Run one job at a time, and call `finish` after each. While one runs, only its thread may use the writer.
class SuggestionWriter : public std::enable_shared_from_this<SuggestionWriter> {
 public:
  // Of the first choice.
  struct Progress {
    trimming::Trimmed trimmed;
    // The first line's probability to the power 1 / sqrt(its tokens): a long line is held to less than a short one,
    // and easy tokens do not hide the doubtful ones as they would in a mean. Final once `trimmed.has_line`.
    double confidence = 1;
    std::size_t generated_tokens = 0;  // For all choices.
  };

  // For `Trigger::automatic`, a first line of too little confidence ends the work, and there is no choice.
  SuggestionWriter(const engine::Engine& engine, const Format& format, const Options& options, Spot spot,
                   engine::Prompt prompt, std::string healing, Trigger trigger);

  // The first, and then those that look for further choices. The caller adds `on_done`.
  [[nodiscard]] std::optional<engine::Job> next_job();
  void finish(const engine::Outcome& outcome);

  [[nodiscard]] const Spot& spot() const { return spot_; }
  [[nodiscard]] std::size_t prompt_tokens() const { return base_.prompt.tokens.size(); }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  // Distinct and not empty, as `Trimmed::suggestion` gives them.
  [[nodiscard]] const std::vector<Suggestion>& choices() const { return choices_; }
  // The first job's prompt, and the output of all.
  [[nodiscard]] const engine::Stats& stats() const { return stats_; }

 private:
  enum class Stage { first, fork, branch };
  // A token of the first choice in whose place others could stand.
  struct Fork {
    Tokens before;
    Tokens tried;
    double weight;  // The probability of `before` and then a token not yet tried.
  };

  [[nodiscard]] engine::Job job_from_here();
  [[nodiscard]] bool take(engine::TokenId token, float log_probability);
  void weigh(float log_probability);
  void read(trimming::Model model);
  void add_choice();

  const engine::Tokenizer& tokenizer_;
  const Spot spot_;
  const double min_confidence_;
  engine::Job base_;  // Without callbacks.
  trimming::Trimmer trimmer_;

  Stage stage_ = Stage::first;
  Tokens tokens_;  // Of the choice being written, from the start of the healing.
  trimming::Trimmed trimmed_;
  double first_line_log_probability_ = 0;
  std::vector<Fork> forks_;  // The one being tried first.
  std::size_t forks_tried_ = 0;

  Progress progress_;
  std::vector<Suggestion> choices_;
  engine::Stats stats_;
};

// Runs the writer's first job, and waits. Throws support::Error if it fails.
[[nodiscard]] Answer first_choice(engine::Engine& engine, const std::shared_ptr<SuggestionWriter>& writer,
                                  const std::function<void(std::size_t warm, std::size_t total)>& progress = {});
}  // namespace completion
