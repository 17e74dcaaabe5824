#include "engine/engine.h"

#include <future>
#include <utility>

namespace engine {
Outcome run(Engine& engine, Job job) {
  const auto done = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = done->get_future();
  job.on_done = [done](const Outcome& result) { done->set_value(result); };
  engine.submit(std::move(job));
  return outcome.get();
}
}  // namespace engine
