#include "completion/raw/infiller.h"

#include <mutex>
#include <utility>

#include "completion/prompt/first_frame.h"

namespace completion {
struct Infiller::Timings {
  std::mutex mutex;
  FirstFrame first_frame;
};

Infiller::Infiller(engine::Engine& engine, Order order)
    : engine_(engine), prompts_(engine, order), timings_(std::make_shared<Timings>()) {}

InfillJob Infiller::job_for(const InfillInput& input, std::optional<double> most_prompt_ms, RawRequest request) {
  std::size_t affordable = SIZE_MAX;
  if (most_prompt_ms && request.max_tokens != 0U) {
    const std::scoped_lock lock(timings_->mutex);
    affordable = timings_->first_frame.tokens_within(*most_prompt_ms);
  }
  InfillPrompts::Choice choice = prompts_.choose(input, request.max_tokens.value_or(SIZE_MAX), affordable);
  request.input = SpelledInfill{std::move(choice.prompt), std::move(choice.healing), prompts_.format().order()};
  return {make_raw_job(engine_, request), std::move(choice.whole), choice.is_truncated};
}

void Infiller::submit(InfillJob job) {
  if (job.raw.job.max_tokens == 0) {
    warming_frame_.clear();
    return warm(std::move(job.raw.job));
  }
  start(std::move(job.raw.job));
  if (!job.whole) return;
  const auto frame = std::span(job.whole->tokens).first(job.whole->checkpoints.back().position);
  if (!warming_.stop_requested() && std::ranges::equal(frame, warming_frame_)) return;
  warming_frame_.assign(frame.begin(), frame.end());
  job.whole->requester = engine::Requester::port;
  warm({.prompt = std::move(*job.whole), .on_done = [](const engine::Outcome&) {}});
}

void Infiller::start(engine::Job job) {
  job.on_done = [timings = timings_, on_done = std::move(job.on_done)](const engine::Outcome& outcome) {
    if (outcome.finish != engine::Finish::cancelled && outcome.finish != engine::Finish::failed) {
      const std::scoped_lock lock(timings->mutex);
      timings->first_frame.note(outcome.stats);
    }
    on_done(outcome);
  };
  engine_.submit(std::move(job));
}

void Infiller::warm(engine::Job job) {
  std::exchange(warming_, {}).request_stop();
  job.priority = engine::Priority::background;
  job.cancelled = warming_.get_token();
  // The stop also marks a job that has ended.
  job.on_done = [ended = warming_, on_done = std::move(job.on_done)](const engine::Outcome& outcome) mutable {
    ended.request_stop();
    on_done(outcome);
  };
  start(std::move(job));
}
}  // namespace completion
