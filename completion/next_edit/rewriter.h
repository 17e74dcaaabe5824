// Asks a model about one site after another, within a budget of prompt tokens.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "completion/next_edit/edit_prompt.h"
#include "completion/next_edit/next_editor.h"

namespace completion::next_edit {
// What the model has said, by a hash of the site's lines and the edit that pointed there. It saves asking again after
// each key, and lets the edit after the next be written ahead.
using Replies = std::map<std::size_t, std::optional<std::string>>;

// For one request.
class Rewriter {
 public:
  Rewriter(Situation& situation, Model model, Replies& replies, std::stop_token stop);

  // Goes on from the site after the one that it last stopped at. Throws support::Error if the engine fails.
  bool offer_next(const Take& take);
  // Allows as many tokens again, for work that nobody waits for.
  void renew_budget();
  [[nodiscard]] const std::optional<engine::Stats>& stats() const { return stats_; }

 private:
  [[nodiscard]] engine::Job job_for(const EditPrompt& prompt) const;
  // Nothing if the budget does not allow the question, or it was cancelled. Otherwise what the model is sure of.
  [[nodiscard]] std::optional<std::optional<std::string>> ask(const Site& site, Question& question);

  Situation& situation_;
  Model model_;
  Replies& replies_;
  std::stop_token stop_;
  Family::Edits format_;
  Format spelling_;
  std::vector<Site> sites_;
  std::size_t next_site_ = 0;
  std::size_t tokens_left_ = 0;
  std::optional<engine::Stats> stats_;
};
}  // namespace completion::next_edit
