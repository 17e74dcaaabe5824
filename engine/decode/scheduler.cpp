#include "engine/decode/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "support/error.h"
#include "support/stopwatch.h"

namespace engine {
namespace {
// Of every engine in the process, since a second model, for chat, takes the same cores or the same GPU.
std::atomic<int> typing_jobs = 0;
// Several people who type never all pause, so chat then earns a fifth of the time. It can save up only a little.
std::atomic<double> chat_credit_ms = 0;
constexpr double chat_earning = 0.25;
constexpr double most_chat_credit_ms = 20;
// Repacking takes the time when there is no job, and this much beside a long answer, which gains from it too.
constexpr double repacking_earning = 0.2;

// Gives the cause and hint of a failure that concerns one job, or nothing.
std::optional<std::string> attempt(const auto& action) {
  try {
    action();
    return std::nullopt;
  } catch (const kernels::DeviceError&) {
    throw;
  } catch (const std::bad_alloc&) {
    return support::Error("the engine ran out of memory", "try again, or lower context.tokens or engine.cache_mib")
        .what();
  } catch (const std::exception& error) {
    return error.what();
  }
}
}  // namespace

Scheduler::Scheduler(Runtime& runtime, std::function<Runtime&(const std::string& cause)> replace)
    : runtime_(&runtime),
      replace_(std::move(replace)),
      thread_([this](const std::stop_token& stopping) { work(stopping); }) {}

void Scheduler::submit(Job job) {
  if (job.priority == Priority::typing) ++typing_jobs;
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
    if (may_repack() && (jobs_.empty() || repacking_credit_ms_ > 0)) {
      repack();
      continue;
    }
    if (jobs_.empty()) continue;
    const auto chat = std::ranges::find(jobs_, Priority::chat, [](const Entry& entry) { return entry.job.priority; });
    const auto urgent = std::ranges::min_element(jobs_, {}, [](const Entry& entry) { return entry.job.priority; });
    const auto milliseconds_of = [this](Entries::iterator entry) {
      return 1000 * support::seconds_taken([&] { survives([&] { take_turn(entry); }); });
    };
    if (typing_jobs > 1 && chat != jobs_.end() && chat_credit_ms > 0) {
      chat_credit_ms -= milliseconds_of(chat);
    } else if (urgent->job.priority == Priority::typing || typing_jobs == 0) {
      const bool is_answering = urgent == chat && urgent->generation && !urgent->generation->has_said_nothing();
      const double taken = milliseconds_of(urgent);
      if (is_answering) repacking_credit_ms_ += repacking_earning * taken;
      if (typing_jobs > 1 && chat_credit_ms < most_chat_credit_ms) chat_credit_ms += chat_earning * taken;
    } else {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, stopping, std::chrono::milliseconds(1), [this] { return !arrivals_.empty(); });
    }
  }
  for (take_arrivals(stopping); !jobs_.empty(); take_arrivals(stopping)) {
    answer(jobs_.front());
    jobs_.pop_front();
  }
}

void Scheduler::take_arrivals(const std::stop_token& stopping) {
  std::unique_lock lock(mutex_);
  if (jobs_.empty() && !may_repack())
    arrived_.wait(lock, stopping, [this] { return !arrivals_.empty() || !tasks_.empty(); });
  jobs_.splice(jobs_.end(), arrivals_);
  const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (const auto& task : tasks) {
    if (!survives(task)) survives(task);
  }
}

bool Scheduler::survives(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const kernels::DeviceError& error) {
    change_back_end(error.what());
    return false;
  }
}

void Scheduler::change_back_end(const std::string& cause) {
  parked_.clear();
  Entries interrupted;
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto entry = next++;
    if (entry->generation && !entry->generation->has_said_nothing())
      interrupted.splice(interrupted.end(), jobs_, entry);
    entry->generation.reset();
  }
  std::string error = support::Error(cause, "try again, now on the CPU").what();
  if (const std::optional<std::string> refusal = attempt([&] { runtime_ = &replace_(cause); })) {
    error = cause + ", and the CPU cannot take over: " + *refusal;
    interrupted.splice(interrupted.end(), jobs_);
  }
  for (Entry& entry : interrupted) answer(entry, error);
}

bool Scheduler::may_repack() const { return runtime_->repacking && has_written_ && typing_jobs == 0; }

// If memory runs out, the rest is read from the file as before.
void Scheduler::repack() {
  bool more = false;
  const double seconds = support::seconds_taken([&] {
    if (const auto error = attempt([&] { more = runtime_->repacking->advance(); }))
      spdlog::warn("some weights were not repacked, which costs speed: {}", *error);
  });
  repacking_credit_ms_ -= jobs_.empty() ? 0 : 1000 * seconds;
  if (!more) runtime_->repacking.reset();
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
    if (!entry->generation) entry->generation.emplace(*runtime_, entry->job);
    if (!finish_useful_chunk(*entry)) more = entry->generation->advance();
    has_written_ |= !more || !entry->generation->has_said_nothing();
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
    if (const std::optional<std::string> failure = attempt([&] { outcome = entry.generation->conclude(); }))
      outcome = {.finish = Finish::failed, .error = *failure};
  }
  if (!std::exchange(entry.answered, true) && entry.job.priority == Priority::typing) --typing_jobs;
  // A parked job lives on, and must not keep its owner's objects alive.
  entry.job.on_token = nullptr;
  entry.job.on_logits = nullptr;
  entry.job.on_score = nullptr;
  entry.job.on_progress = nullptr;
  if (const auto on_done = std::exchange(entry.job.on_done, nullptr)) on_done(outcome);
}
}  // namespace engine
