// The engine's jobs for the suggestions at one spot.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/chain.h"
#include "completion/suggest/confidence.h"
#include "completion/suggest/trimming/trim.h"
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
    std::string written;               // From the cursor on, with what was trimmed or cut.
    bool ended_early = false;          // Where the model stopped being sure. An explicit request would get more.
    std::size_t generated_tokens = 0;  // For all choices.
  };

  // For `Trigger::automatic`, the first choice ends where the model stops being sure.
  SuggestionWriter(const engine::Engine& engine, const Format& format, const Options& options, Spot spot,
                   engine::Prompt prompt, std::string healing, Trigger trigger);

  // Text that the first choice is likely to begin with. The engine checks it in bulk, so it only saves time.
  void expect(std::string_view text);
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
  [[nodiscard]] bool weigh(engine::TokenId token, double probability);
  void end_early(std::string_view sure, std::string_view next);
  [[nodiscard]] std::string_view past_healing(std::string_view bytes) const;
  [[nodiscard]] trimming::Trimmed trim(std::string_view written, trimming::Model model);
  void read(trimming::Model model);
  void add_choice();

  const engine::Tokenizer& tokenizer_;
  const Spot spot_;
  Confidence confidence_;          // In the first choice.
  std::span<const float> logits_;  // Of the token that is being taken.
  engine::Job base_;               // Without callbacks.
  trimming::Trimmer trimmer_;

  Stage stage_ = Stage::first;
  Tokens tokens_;  // Of the choice being written, from the start of the healing.
  trimming::Trimmed trimmed_;
  std::vector<Fork> forks_;  // The one being tried first.
  std::size_t forks_tried_ = 0;

  Progress progress_;
  std::vector<Suggestion> choices_;
  engine::Stats stats_;
};

// Runs the writer's first job, and waits. The job takes its priority, `cancelled` and `on_progress` from `like`.
// Throws support::Error if it fails.
[[nodiscard]] Answer first_choice(engine::Engine& engine, const std::shared_ptr<SuggestionWriter>& writer,
                                  const engine::Job& like = {});
}  // namespace completion
