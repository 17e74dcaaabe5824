#include "completion/warm/background.h"

namespace completion {
void Background::run_chore(std::function<Task(const std::stop_token&)> work) {
  has_chore_ = true;
  chore_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
    Task then;
    try {
      then = work(stop);
    } catch (const std::exception& error) {
      then = [this, message = std::string(error.what())] { listener_.on_failure(message); };
    }
    post_([this, then = std::move(then)] {
      has_chore_ = false;
      then();
    });
  });
}

void Background::run_job(engine::Job job, Subject subject, Task on_success) {
  job_ = std::move(subject);
  job_stop_ = std::stop_source();
  job.priority = priority_;
  job.cancelled = job_stop_.get_token();
  job.on_done = [this, post = post_, on_success = std::move(on_success)](const engine::Outcome& outcome) {
    post([this, outcome, on_success] {
      job_.reset();
      if (job_stop_.stop_requested()) return listener_.on_job_stopped();
      if (outcome.finish == engine::Finish::failed) return listener_.on_failure(outcome.error);
      if (outcome.finish == engine::Finish::cancelled) return;
      listener_.on_job_finished(outcome.stats);
      on_success();
    });
  };
  engine_.submit(std::move(job));
}
}  // namespace completion
