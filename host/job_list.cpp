#include "host/job_list.h"

#include <algorithm>
#include <utility>

namespace host {
namespace {
// It must pass on every virtual method of Engine, also those that have a default.
class ListingEngine final : public engine::Engine {
 public:
  ListingEngine(std::unique_ptr<engine::Engine> engine, std::shared_ptr<JobList> list)
      : list_(std::move(list)), engine_(std::move(engine)) {}

  void submit(engine::Job job) override {
    list_->follow(job);
    engine_->submit(std::move(job));
  }

  [[nodiscard]] const engine::ModelInfo& info() const override { return engine_->info(); }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return engine_->tokenizer(); }
  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    return engine_->warm_tokens(prompt);
  }
  [[nodiscard]] std::size_t warm_tokens_for_port(std::span<const engine::TokenId> prompt) const override {
    return engine_->warm_tokens_for_port(prompt);
  }
  void forget_saved_state() override { engine_->forget_saved_state(); }
  [[nodiscard]] engine::Speed measure_speed() override { return engine_->measure_speed(); }

 private:
  std::shared_ptr<JobList> list_;
  std::unique_ptr<engine::Engine> engine_;  // Last, since it ends its jobs as it goes.
};
}  // namespace

void JobList::follow(engine::Job& job) {
  const std::scoped_lock adding(mutex_);
  const auto listed = jobs_.insert(jobs_.end(), {.priority = job.priority,
                                                 .requester = job.prompt.requester,
                                                 .prompt_tokens = job.prompt.tokens.size(),
                                                 .submitted = std::chrono::steady_clock::now(),
                                                 .cancelled = job.cancelled});
  job.on_progress = [this, listed, next = std::move(job.on_progress)](std::size_t warm_tokens) {
    std::unique_lock lock(mutex_);
    listed->read_tokens = warm_tokens;
    lock.unlock();
    if (next) next(warm_tokens);
  };
  job.on_token = [this, listed, next = std::move(job.on_token)](engine::TokenId token, float log_probability) {
    std::unique_lock lock(mutex_);
    listed->read_tokens = listed->prompt_tokens;
    ++listed->written_tokens;
    lock.unlock();
    return !next || next(token, log_probability);
  };
  job.on_done = [this, listed, next = std::move(job.on_done)](const engine::Outcome& outcome) {
    std::unique_lock lock(mutex_);
    jobs_.erase(listed);
    lock.unlock();
    if (next) next(outcome);
  };
}

std::vector<ListedJob> JobList::jobs() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ListedJob> open;
  std::ranges::copy_if(jobs_, std::back_inserter(open),
                       [](const ListedJob& job) { return !job.cancelled.stop_requested(); });
  return open;
}

std::unique_ptr<engine::Engine> with_job_list(std::unique_ptr<engine::Engine> engine, std::shared_ptr<JobList> list) {
  return std::make_unique<ListingEngine>(std::move(engine), std::move(list));
}
}  // namespace host
