// Serves infill requests within their time limit, and warms in the background what that made them leave out.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "completion/raw/infill_prompts.h"
#include "completion/raw/raw_job.h"

namespace completion {
struct InfillJob {
  RawJob raw;
  std::optional<engine::Prompt> whole;  // To warm afterwards.
  bool is_truncated = false;
};

// For one thread at a time. The engine must outlive every call.
class Infiller {
 public:
  Infiller(engine::Engine& engine, Order order);

  // `request` gives all but the input. Throws support::Error.
  [[nodiscard]] InfillJob job_for(const InfillInput& input, std::optional<double> most_prompt_ms, RawRequest request);
  // A job that writes nothing runs in the background, and is cancelled by the next such work instead of its own token.
  void submit(InfillJob job);

 private:
  struct Timings;
  void start(engine::Job job);
  void warm(engine::Job job);

  engine::Engine& engine_;
  InfillPrompts prompts_;
  std::shared_ptr<Timings> timings_;  // Shared with the jobs.
  // One job warms at a time, because each has all that an earlier one had, or that one is out of date.
  std::stop_source warming_;
  Tokens warming_frame_;  // Its tokens up to the last checkpoint.
};
}  // namespace completion
