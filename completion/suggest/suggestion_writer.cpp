#include "completion/suggest/suggestion_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "completion/prompt/budget.h"
#include "completion/suggest/trimming/early_end.h"
#include "completion/suggest/trimming/remainder.h"
#include "context_builder/secrets/masking.h"
#include "context_builder/text/words.h"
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
      confidence_(trigger == Trigger::automatic ? options.min_confidence : 0),
      base_{.prompt = std::move(prompt),
            .max_tokens = fit_output(options.max_tokens, engine.info()),
            .healing = std::move(healing),
            .stop_tokens = format.stop_tokens(),
            .banned_tokens = format.banned_tokens()},
      trimmer_(spot_.document, spot_.offset,
               {.multiline = options.multiline,
                .in_fence = format.opens_fence(),
                .may_end_early = confidence_.may_cut(),
                .may_leave_function = trigger == Trigger::invoked}) {}

void SuggestionWriter::expect(std::string_view text) {
  // The engine then drafts nothing from the prompt, which a shorter guess is not worth.
  constexpr std::size_t least_tokens = 4;
  Tokens tokens = tokenizer_.encode(base_.healing + std::string(text));
  if (tokens.size() >= least_tokens) base_.likely_output = std::move(tokens);
}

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
  if (stage_ != Stage::first) job.likely_output.clear();
  job.healing.erase(0, tokenizer_.decode(tokens_).size());
  if (stage_ == Stage::first && confidence_.may_cut()) {
    job.on_logits = [self = shared_from_this()](std::span<const float> logits) { self->logits_ = logits; };
  }
  job.on_token = [self = shared_from_this()](engine::TokenId token, float log_probability) {
    return self->take(token, log_probability);
  };
  return job;
}

bool SuggestionWriter::take(engine::TokenId token, float log_probability) {
  ++progress_.generated_tokens;
  if (stage_ == Stage::first && !weigh(token, std::exp(log_probability))) return false;
  tokens_.push_back(token);
  if (stage_ == Stage::fork) {
    forks_.front().tried.push_back(token);
    forks_.front().weight *= 1 - std::exp(log_probability);
  }
  read(trimming::Model::writing);
  return !trimmed_.is_final;
}

// Ends the first choice, and gives false, if the token is too doubtful.
bool SuggestionWriter::weigh(engine::TokenId token, double probability) {
  std::string bytes = tokenizer_.decode(tokens_);
  const std::string_view next = tokenizer_.bytes(token);
  const std::span<const float> logits = std::exchange(logits_, {});
  if (const double least = confidence_.least_for(past_healing(bytes), next); probability < least) {
    const std::size_t sure = sure_start_of(tokenizer_, token, probability, logits, least);
    end_early(past_healing(bytes.append(next, 0, sure)), next.substr(sure));
    return false;
  }
  if (!trimmed_.has_line) {
    forks_.push_back({.before = tokens_, .tried = {token}, .weight = confidence_.probability() * (1 - probability)});
  }
  confidence_.add(past_healing(bytes), next, probability);
  return true;
}

void SuggestionWriter::end_early(std::string_view sure, std::string_view next) {
  progress_.trimmed = trimmed_ = trim(trimming::whole_words(sure, next), trimming::Model::unsure);
  progress_.ended_early = true;
}

std::string_view SuggestionWriter::past_healing(std::string_view bytes) const {
  return bytes.substr(std::min(base_.healing.size(), bytes.size()));
}

// The model may copy what stands for a secret in its prompt, which must never land in the user's file.
trimming::Trimmed SuggestionWriter::trim(std::string_view written, trimming::Model model) {
  const std::string_view text = *spot_.document.text;
  const std::string_view typed = context_builder::last_word(text.substr(0, spot_.offset));
  const std::size_t placeholder = (std::string(typed) + std::string(written)).find(context_builder::secret_placeholder);
  if (placeholder == std::string::npos) return trimmer_.trim(written, model);
  return trimmer_.trim(written.substr(0, minus(placeholder, typed.size())), trimming::Model::unsure);
}

void SuggestionWriter::read(trimming::Model model) {
  const std::string bytes = tokenizer_.decode(tokens_);
  trimmed_ = trim(past_healing(bytes), model);
  if (stage_ != Stage::first) return;
  progress_.trimmed = trimmed_;
  progress_.written = past_healing(bytes);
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
    // An engine that reports no probabilities is sure of everything, and its text is not cut.
    if (ran_out && stage_ == Stage::first && confidence_.may_cut() && confidence_.probability() < 1) {
      constexpr std::string_view any_word = "a";  // The last word may have been about to go on.
      end_early(past_healing(tokenizer_.decode(tokens_)), any_word);
    } else if (outcome.finish != engine::Finish::stopped) {
      read(ran_out ? trimming::Model::cut_off : trimming::Model::finished);
    }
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

Answer first_choice(engine::Engine& engine, const std::shared_ptr<SuggestionWriter>& writer, const engine::Job& like) {
  engine::Job job = *writer->next_job();
  job.priority = like.priority;
  job.cancelled = like.cancelled;
  job.on_progress = like.on_progress;
  const engine::Outcome outcome = engine::run(engine, std::move(job));
  if (outcome.finish == engine::Finish::failed) {
    throw support::Error("the model could not complete this prompt", outcome.error);
  }
  if (outcome.finish == engine::Finish::cancelled) return {.kind = Answer::Kind::cancelled};
  writer->finish(outcome);
  const Spot& spot = writer->spot();
  return {.suggestion = writer->choices().empty()
                            ? Suggestion{.begin = spot.offset, .end = spot.offset}
                            : trimming::leaving_closers(writer->choices().front(), *spot.document.text),
          .stats = writer->stats()};
}
}  // namespace completion
