// The jobs that an engine has been given and has not finished, for showing to people.
#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "engine/engine.h"

namespace host {
struct ListedJob {
  engine::Priority priority = engine::Priority::typing;
  engine::Requester requester = engine::Requester::user;
  std::size_t prompt_tokens = 0;
  std::optional<std::size_t> read_tokens;  // Nothing until it has had its first turn.
  std::size_t written_tokens = 0;
  std::chrono::steady_clock::time_point submitted;
  std::stop_token cancelled;
};

// For any thread.
class JobList {
 public:
  // Lists the job until it is done, by wrapping its callbacks. The list must outlive them.
  void follow(engine::Job& job);
  // Oldest first, without those that have been cancelled.
  [[nodiscard]] std::vector<ListedJob> jobs() const;

 private:
  mutable std::mutex mutex_;
  std::list<ListedJob> jobs_;
};

// The same engine, whose every job is in the list.
[[nodiscard]] std::unique_ptr<engine::Engine> with_job_list(std::unique_ptr<engine::Engine> engine,
                                                            std::shared_ptr<JobList> list);
}  // namespace host
