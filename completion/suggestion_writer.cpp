// The engine's jobs for the suggestions at one spot.
#include "completion/suggestion_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "completion/answer/remainder.h"
#include "completion/prompt/budget.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
constexpr std::size_t most_choices = 3;
// Other tokens often spell the same text.
constexpr std::size_t most_forks_tried = 5;
constexpr double least_weight_of_a_fork = 1e-3;
}  // namespace

SuggestionWriter::SuggestionWriter(const engine::Engine& engine, const Format& format, const Options& options,
                                   Spot spot, engine::Prompt prompt, std::string healing, Trigger trigger)
    : tokenizer_(engine.tokenizer()),
      spot_(std::move(spot)),
      min_confidence_(trigger == Trigger::automatic ? options.min_confidence : 0),
      base_{.prompt = std::move(prompt),
            .max_tokens = fit_output(options.max_tokens, engine.info()),
            .healing = std::move(healing),
            .stop_tokens = format.stop_tokens(),
            .banned_tokens = format.banned_tokens()},
      trimmer_(spot_.document, spot_.offset, options.multiline, format.opens_fence()) {}

std::optional<engine::Job> SuggestionWriter::next_job() {
  if (stage_ != Stage::fork) return job_from_here();
  std::ranges::stable_sort(forks_, std::greater{}, &Fork::weight);
  if (choices_.size() == most_choices || forks_tried_ == most_forks_tried || forks_.empty() ||
      forks_.front().weight < least_weight_of_a_fork) {
    return std::nullopt;
  }
  ++forks_tried_;
  tokens_ = forks_.front().before;
  // A ban holds for a whole job, so this one writes only the token.
  engine::Job job = job_from_here();
  job.max_tokens = 1;
  append(job.banned_tokens, forks_.front().tried);
  return job;
}

engine::Job SuggestionWriter::job_from_here() {
  engine::Job job = base_;
  append(job.prompt.tokens, tokens_);
  job.max_tokens -= tokens_.size();
  job.healing.erase(0, tokenizer_.decode(tokens_).size());
  job.on_token = [self = shared_from_this()](engine::TokenId token, float log_probability) {
    return self->take(token, log_probability);
  };
  return job;
}

bool SuggestionWriter::take(engine::TokenId token, float log_probability) {
  ++progress_.generated_tokens;
  tokens_.push_back(token);
  if (stage_ == Stage::first && !trimmed_.has_line) weigh(log_probability);
  if (stage_ == Stage::fork) {
    forks_.front().tried.push_back(token);
    forks_.front().weight *= 1 - std::exp(log_probability);
  }
  read(trimming::Model::writing);
  return !trimmed_.is_final;
}

void SuggestionWriter::weigh(float log_probability) {
  forks_.push_back({.before = {tokens_.begin(), tokens_.end() - 1},
                    .tried = {tokens_.back()},
                    .weight = std::exp(first_line_log_probability_) * (1 - std::exp(log_probability))});
  first_line_log_probability_ += log_probability;
  progress_.confidence = std::exp(first_line_log_probability_ / std::sqrt(tokens_.size()));
}

void SuggestionWriter::read(trimming::Model model) {
  const std::string bytes = tokenizer_.decode(tokens_);
  trimmed_ = trimmer_.trim(std::string_view(bytes).substr(std::min(base_.healing.size(), bytes.size())), model);
  if (stage_ != Stage::first) return;
  if ((trimmed_.has_line || trimmed_.is_final) && progress_.confidence < min_confidence_) trimmed_ = {.is_final = true};
  progress_.trimmed = trimmed_;
}

void SuggestionWriter::finish(const engine::Outcome& outcome) {
  if (stage_ == Stage::first) {
    stats_ = outcome.stats;
  } else {
    stats_.add_continuation(outcome.stats);
  }
  const bool ran_out = outcome.finish == engine::Finish::length;
  if (stage_ == Stage::fork && tokens_.size() == forks_.front().before.size()) {
    forks_.front().weight = 0;  // The model would sooner stop.
  } else if (stage_ == Stage::fork && ran_out && tokens_.size() < base_.max_tokens) {
    stage_ = Stage::branch;
  } else {
    if (outcome.finish != engine::Finish::stopped) read(ran_out ? trimming::Model::cut_off : trimming::Model::finished);
    add_choice();
    // The likeliest text had no room to show, which is no reason to offer a less likely one.
    if (stage_ == Stage::first && ran_out && choices_.empty()) forks_.clear();
    stage_ = Stage::fork;
  }
}

// The mere start of another choice is no new one: the user can accept that by words.
void SuggestionWriter::add_choice() {
  const auto shown = [&](const Suggestion& choice) {
    return trimming::leaving_closers(choice, *spot_.document.text).text;
  };
  const std::string text = shown(trimmed_.suggestion);
  if (!text.empty() &&
      std::ranges::none_of(choices_, [&](const auto& known) { return shown(known).starts_with(text); })) {
    choices_.push_back(trimmed_.suggestion);
  }
}

Answer first_choice(engine::Engine& engine, const std::shared_ptr<SuggestionWriter>& writer,
                    const std::function<void(std::size_t warm, std::size_t total)>& progress) {
  engine::Job job = *writer->next_job();
  if (progress) job.on_progress = [&, total = writer->prompt_tokens()](std::size_t warm) { progress(warm, total); };
  const engine::Outcome outcome = engine::run(engine, std::move(job));
  if (outcome.finish == engine::Finish::failed) {
    throw support::Error("the model could not complete this prompt", outcome.error);
  }
  writer->finish(outcome);
  const Spot& spot = writer->spot();
  return {.suggestion = writer->choices().empty()
                            ? Suggestion{.begin = spot.offset, .end = spot.offset}
                            : trimming::leaving_closers(writer->choices().front(), *spot.document.text),
          .stats = writer->stats(),
          .confidence = writer->progress().confidence};
}
}  // namespace completion
