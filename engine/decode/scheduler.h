// The one thread that owns the model. After every op it goes on with the most urgent job.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "engine/decode/generation.h"

namespace engine {
class Scheduler {
 public:
  // If the back end fails, `replace` is told why and gives another runtime. Jobs that have said nothing yet start
  // again there, and the others fail. If `replace` throws, all fail, and the next failure asks again.
  Scheduler(Runtime& runtime, std::function<Runtime&(const std::string& cause)> replace);

  void submit(Job job);
  // Runs `task` on the engine's thread, between two ops; and once more, if the back end fails under it.
  void post(std::function<void()> task);

 private:
  struct Entry {
    Job job;
    std::optional<Generation> generation;  // From its first turn on.
    bool answered = false;
  };
  using Entries = std::list<Entry>;

  void work(const std::stop_token& stopping);
  void take_arrivals(const std::stop_token& stopping);
  bool survives(const std::function<void()>& action);
  void change_back_end(const std::string& cause);
  [[nodiscard]] bool may_repack() const;
  void repack();
  void retire_cancelled();
  void take_turn(Entries::iterator entry);
  bool finish_useful_chunk(const Entry& urgent);
  static void answer(Entry& entry, const std::optional<std::string>& error = {});

  Runtime* runtime_;
  std::function<Runtime&(const std::string& cause)> replace_;
  Entries jobs_;  // In order of arrival.
  // The last job that was cancelled in the middle of a chunk. While someone types faster than the model reads, each
  // request cancels the one before; if their chunks were thrown away, none would ever be finished.
  Entries parked_;
  bool has_written_ = false;  // Repacking waits for the first token, or the end of a job that gives none.
  double repacking_credit_ms_ = 0;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  Entries arrivals_;
  std::vector<std::function<void()>> tasks_;
  std::jthread thread_;
};
}  // namespace engine
