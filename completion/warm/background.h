// Runs the slow steps of warming: one chore on a second thread, and one job of the engine.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "completion/prompt/chain.h"
#include "engine/engine.h"
#include "support/post.h"

namespace completion {
// Belongs to the thread that `post` leads to, which must run no task of it once it is gone.
class Background {
 public:
  using Task = std::function<void()>;

  // What a job is warming.
  struct Subject {
    PackPart pack;
    std::shared_ptr<const Chain> chain;  // Null while only the pack is warmed.
  };

  struct Listener {
    std::function<void(std::string error)> on_failure;
    Task on_job_stopped;
    std::function<void(const engine::Stats&)> on_job_finished;
  };

  Background(engine::Engine& engine, engine::Priority priority, support::Post post, Listener listener)
      : engine_(engine), priority_(priority), post_(std::move(post)), listener_(std::move(listener)) {}
  Background(Background&&) = delete;
  ~Background() { stop_job(); }

  // `work` runs on the second thread, and what it returns runs on this one.
  void run_chore(std::function<Task(const std::stop_token&)> work);
  [[nodiscard]] bool has_chore() const { return has_chore_; }

  void run_job(engine::Job job, Subject subject, Task on_success);
  [[nodiscard]] const std::optional<Subject>& job() const { return job_; }
  void stop_job() { job_stop_.request_stop(); }

 private:
  engine::Engine& engine_;
  const engine::Priority priority_;
  const support::Post post_;
  const Listener listener_;
  std::optional<Subject> job_;
  std::stop_source job_stop_;
  bool has_chore_ = false;
  std::jthread chore_;
};
}  // namespace completion
