#include "engine/decode/generation.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/decode/drafts.h"
#include "support/error.h"

namespace engine {
namespace {
// Output stays replayable this far, so that a prompt which takes it over recomputes none of it.
constexpr std::size_t kLoggedOutput = 64;
constexpr std::size_t kFixedMtpDrafts = 3;
constexpr std::size_t kCopiedDrafts = 8;

const Job* checked(const Job& job, const Model& model) {
  const std::vector<TokenId>& tokens = job.prompt.tokens;
  if (tokens.empty() && job.max_tokens > 0)
    throw support::Error("the prompt is empty", "give the model some text to continue");
  if (tokens.size() > model.shape().context_tokens) {
    throw support::Error(fmt::format("the prompt has {} tokens, and the model's context holds {}", tokens.size(),
                                     model.shape().context_tokens),
                         "shorten the prompt, or choose a model with a longer context");
  }
  const auto known = [size = model.tokenizer().size()](TokenId token) {
    return static_cast<std::size_t>(token) < size;
  };
  const std::vector<Joint>& joints = job.prompt.joints;
  if (!std::ranges::all_of(tokens, known) || !std::ranges::all_of(job.banned_tokens, known) ||
      !std::ranges::is_sorted(joints, {}, &Joint::position) ||
      (!joints.empty() && joints.back().position > tokens.size()) ||
      (job.score_from && (*job.score_from == 0 || *job.score_from > tokens.size()))) {
    throw support::Error("the job names a token or a position that does not exist", "report this as a bug in foretype");
  }
  return &job;
}

double milliseconds(auto duration) { return std::chrono::duration<double, std::milli>(duration).count(); }
}  // namespace

Generation::Generation(Runtime& runtime, const Job& job)
    : runtime_(runtime),
      job_(*checked(job, runtime.model)),
      sequence_(runtime.memory),
      pass_(runtime.network),
      prefill_(runtime, job, sequence_, pass_),
      sampler_(runtime.model.tokenizer(), job),
      steps_(run()) {
  runtime.make_room_for(job.prompt);
}

bool Generation::advance() {
  step_started_ = Clock::now();
  const bool more = steps_.advance();
  worked_ += Clock::now() - step_started_;
  return more;
}

double Generation::seconds_worked() const { return milliseconds(worked_ + (Clock::now() - step_started_)) / 1000; }

Steps Generation::run() {
  co_yield prefill_.run();
  if (job_.max_tokens == 0) {
    finish_ = Finish::length;
    co_return;
  }
  hidden_ = prefill_.hidden();
  const Rows logits = pass_.logits({hidden_.data(), 1, hidden_.size()}, runtime_.network.weights.head);
  prefilled_ = Clock::now();
  emit({logits[0], logits.width});
  while (!finish_) {
    co_yield Pause{};
    co_yield draft_and_check();
  }
  // Past the log's reach, only a snapshot lets a follow-up go on from here.
  if (sequence_.length() > job_.prompt.tokens.size() + kLoggedOutput) sequence_.keep_current_state();
}

Steps Generation::draft_and_check() {
  const double start = seconds_worked();
  const Weights& weights = runtime_.network.weights;
  std::vector<TokenId> round(1, newest_);
  if (const std::size_t count = draft_count(); count > 0 && weights.mtp) {
    const Rows hidden{hidden_.data(), 1, hidden_.size()};
    co_yield draft_with_mtp(round, count, hidden, sequence_, pass_, *weights.mtp);
  } else if (count > 0) {
    draft_by_copying(round, count, sequence_.tokens());
  }

  const Keep keep{.log_until = job_.prompt.tokens.size() + kLoggedOutput};
  const Batch batch = sequence_.prepare(round, 1, keep);
  co_yield pass_.run(batch);
  const Rows logits = pass_.logits(pass_.hidden(), weights.head);

  // Every token is sampled from the trunk's logits. A draft that matches means that its row is the next one needed.
  std::size_t rows_used = 0;
  do {
    emit({logits[rows_used++], logits.width});
  } while (!finish_ && rows_used < round.size() && round[rows_used] == newest_);
  sequence_.commit(std::span(round).first(rows_used));
  std::copy_n(pass_.hidden()[rows_used - 1], hidden_.size(), hidden_.begin());
  runtime_.cache.shrink_to(runtime_.cache_bytes);

  const DraftDepth::Round result{round.size() - 1, rows_used - 1, seconds_worked() - start};
  stats_.drafted_tokens += result.drafted;
  stats_.accepted_tokens += result.accepted;
  if (!finish_) runtime_.draft_depth.record(result, last_round_);
  last_round_ = result;
}

std::size_t Generation::draft_count() {
  if (sampler_.healing()) return 0;
  const std::size_t useful =
      std::min(job_.max_tokens - stats_.generated_tokens, runtime_.network.shape.context_tokens - sequence_.length()) -
      1;
  switch (runtime_.options.draft) {
    case Draft::automatic:
      return runtime_.network.weights.mtp ? std::min(useful, runtime_.draft_depth.choose()) : 0;
    case Draft::mtp:
      return std::min(useful, kFixedMtpDrafts);
    case Draft::copy:
      return std::min(useful, kCopiedDrafts);
    case Draft::off:
      break;
  }
  return 0;
}

void Generation::emit(std::span<const float> logits) {
  newest_ = sampler_.next(logits);
  if (std::ranges::count(job_.stop_tokens, newest_) > 0) {
    finish_ = Finish::stop_token;
    return;
  }
  const std::size_t generated = ++stats_.generated_tokens;
  if (job_.on_token && !job_.on_token(newest_, logits)) {
    finish_ = Finish::stopped;
  } else if (generated == job_.max_tokens ||
             job_.prompt.tokens.size() + generated >= runtime_.network.shape.context_tokens) {
    finish_ = Finish::length;
  }
}

Outcome Generation::conclude() {
  const Clock::time_point now = Clock::now();
  if (prefilled_) sequence_.publish(runtime_.cache);
  stats_.prompt_tokens = job_.prompt.tokens.size();
  stats_.reused_tokens = prefill_.reused_tokens();
  stats_.computed_tokens = stats_.prompt_tokens - stats_.reused_tokens;
  stats_.prefill_ms = milliseconds(prefilled_.value_or(now) - started_);
  stats_.decode_ms = milliseconds(now - prefilled_.value_or(now));
  return {.finish = finish_.value_or(Finish::cancelled), .stats = stats_};
}
}  // namespace engine
