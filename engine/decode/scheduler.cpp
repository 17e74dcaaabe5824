#include "engine/decode/scheduler.h"

#include <algorithm>
#include <new>

#include "support/error.h"

namespace engine {
namespace {
// Gives the cause and mend of a failure, or nothing.
std::optional<std::string> attempt(const auto& action) {
  try {
    action();
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return support::Error("the engine ran out of memory", "lower context.tokens or engine.cache_mib").what();
  } catch (const std::exception& error) {
    return error.what();
  }
}
}  // namespace

Scheduler::Scheduler(Runtime& runtime)
    : runtime_(runtime), thread_([this](const std::stop_token& stopping) { work(stopping); }) {}

void Scheduler::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  arrivals_.emplace_back().job = std::move(job);
  arrived_.notify_one();
}

void Scheduler::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  arrived_.notify_one();
}

void Scheduler::work(const std::stop_token& stopping) {
  for (take_arrivals(stopping); !stopping.stop_requested(); take_arrivals(stopping)) {
    retire_cancelled();
    if (!jobs_.empty())
      take_turn(std::ranges::min_element(jobs_, {}, [](const Entry& entry) { return entry.job.priority; }));
  }
  for (take_arrivals(stopping); !jobs_.empty(); take_arrivals(stopping)) {
    answer(jobs_.front());
    jobs_.pop_front();
  }
}

void Scheduler::take_arrivals(const std::stop_token& stopping) {
  std::unique_lock lock(mutex_);
  if (jobs_.empty()) arrived_.wait(lock, stopping, [this] { return !arrivals_.empty() || !tasks_.empty(); });
  jobs_.splice(jobs_.end(), arrivals_);
  const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (const auto& task : tasks) task();
}

void Scheduler::retire_cancelled() {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto entry = next++;
    if (!entry->job.cancelled.stop_requested()) continue;
    answer(*entry);
    if (entry->generation && entry->generation->prefill().in_chunk()) {
      parked_.clear();
      parked_.splice(parked_.end(), jobs_, entry);
    } else {
      jobs_.erase(entry);
    }
  }
}

void Scheduler::take_turn(Entries::iterator entry) {
  bool more = true;
  const std::optional<std::string> error = attempt([&] {
    if (!entry->generation) entry->generation.emplace(runtime_, entry->job);
    if (!finish_useful_chunk(*entry)) more = entry->generation->advance();
  });
  if (more && !error) return;
  answer(*entry, error);
  jobs_.erase(entry);
}

// If another job is halfway through tokens that the urgent one needs too, that job gets the turn.
bool Scheduler::finish_useful_chunk(const Entry& urgent) {
  for (Entries* entries : {&parked_, &jobs_}) {
    const auto other = std::ranges::find_if(*entries, [&](const Entry& entry) {
      return entry.generation && urgent.generation->prefill().gains_from(entry.generation->prefill());
    });
    if (other == entries->end()) continue;
    const std::optional<std::string> error = attempt([&] { other->generation->advance(); });
    if (error) answer(*other, error);
    if (error || (entries == &parked_ && !other->generation->prefill().in_chunk())) entries->erase(other);
    return true;
  }
  return false;
}

void Scheduler::answer(Entry& entry, const std::optional<std::string>& error) {
  Outcome outcome{.finish = Finish::cancelled};
  if (error) {
    outcome = {.finish = Finish::failed, .error = *error};
  } else if (entry.generation) {
    outcome = entry.generation->conclude();
  }
  // A parked job lives on, and must not keep its owner's objects alive.
  entry.job.on_token = nullptr;
  entry.job.on_score = nullptr;
  entry.job.on_progress = nullptr;
  if (const auto on_done = std::exchange(entry.job.on_done, nullptr)) on_done(outcome);
}
}  // namespace engine
