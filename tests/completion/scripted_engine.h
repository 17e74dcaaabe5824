// An engine that writes what it is told to, and whose cache forgets as a recurrent model's does.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "tests/scripted_output.h"

namespace completion::test {
// The goldens' vocabulary has nearly one token for each byte. "llama" has no FIM markers.
inline engine::Tokenizer golden_tokenizer(const std::string& architecture = "qwen35moe") {
  return engine::Tokenizer(engine::Gguf("tests/goldens/" + architecture + "/model.gguf"));
}

class ScriptedEngine : public engine::Engine {
 public:
  struct Seen {
    engine::Priority priority;
    engine::Prompt prompt;
    std::string text;  // With the healing.
    std::size_t max_tokens;
    std::size_t computed_tokens;
  };

  explicit ScriptedEngine(const std::string& architecture = "qwen35moe") : tokenizer_(golden_tokenizer(architecture)) {}

  engine::ModelInfo model{.name = "scripted", .back_end = "cpu", .context_tokens = 262144};
  engine::Speed speed{.prefill_seconds = 0.02, .decode_seconds = 0.1};
  double ms_per_token = 0;  // What its jobs say that a prompt token took.
  std::atomic<int> measurements = 0;
  std::atomic<int> times_told_to_forget = 0;

  // What follows the cursor. A special token's spelling stands for that token.
  void says(std::string text) {
    const std::scoped_lock lock(mutex_);
    says_ = std::move(text);
  }
  void fails_with(std::string error) {
    const std::scoped_lock lock(mutex_);
    error_ = std::move(error);
  }
  // Jobs of this class wait until `release`.
  void hold(engine::Priority priority) {
    const std::scoped_lock lock(mutex_);
    holding_ = priority;
  }
  void release() {
    const std::scoped_lock lock(mutex_);
    holding_.reset();
    for (const engine::Job& job : std::exchange(held_, {})) work(job);
  }
  [[nodiscard]] std::size_t held() const {
    const std::scoped_lock lock(mutex_);
    return held_.size();
  }
  void forget_all() {
    const std::scoped_lock lock(mutex_);
    cache_.clear();
  }
  // The jobs that have run since the last call.
  std::vector<Seen> take_seen() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(seen_, {});
  }
  [[nodiscard]] Seen last_request() const {
    const std::scoped_lock lock(mutex_);
    return last_request_;
  }

  [[nodiscard]] const engine::ModelInfo& info() const override { return model; }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return tokenizer_; }
  [[nodiscard]] engine::Speed measure_speed() override {
    ++measurements;
    return speed;
  }

  void forget_saved_state() override { ++times_told_to_forget; }

  void submit(engine::Job job) override {
    const std::scoped_lock lock(mutex_);
    job.priority == holding_ ? held_.push_back(std::move(job)) : work(job);
  }

  // It resumes only at a checkpoint, or within the last 16 tokens of an earlier prompt.
  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    const std::scoped_lock lock(mutex_);
    std::size_t warm = 0;
    for (const engine::Prompt& known : cache_) {
      const std::size_t same = common_start(prompt, known.tokens);
      if (same + 16 >= known.tokens.size()) warm = std::max(warm, same);
      for (const engine::Checkpoint& checkpoint : known.checkpoints) {
        if (checkpoint.position <= same) warm = std::max(warm, checkpoint.position);
      }
    }
    return warm;
  }

 private:
  // By halving, since a loop over single tokens is slow in an unoptimised build.
  static std::size_t common_start(std::span<const engine::TokenId> a, std::span<const engine::TokenId> b) {
    const auto agree_through = [&](std::size_t last) { return std::equal(a.data(), a.data() + last + 1, b.data()); };
    const auto positions = std::views::iota(std::size_t{0}, std::min(a.size(), b.size()));
    return std::ranges::partition_point(positions, agree_through) - positions.begin();
  }

  void work(const engine::Job& job) {
    if (job.cancelled.stop_requested()) return job.on_done({.finish = engine::Finish::cancelled});
    if (!error_.empty()) return job.on_done({.finish = engine::Finish::failed, .error = error_});
    const std::size_t size = job.prompt.tokens.size();
    const std::size_t warm = warm_tokens(job.prompt.tokens);
    cache_.push_back(job.prompt);
    seen_.push_back(
        {job.priority, job.prompt, tokenizer_.decode(job.prompt.tokens) + job.healing, job.max_tokens, size - warm});
    if (job.priority == engine::Priority::typing) last_request_ = seen_.back();
    if (job.on_progress) job.on_progress(size);
    const std::vector<float> even_logits(tokenizer_.size());
    for (std::size_t at = job.score_from.value_or(size); at < size; ++at) job.on_score(at, even_logits);

    engine::Outcome outcome{.stats = {.prompt_tokens = size, .reused_tokens = warm, .computed_tokens = size - warm}};
    outcome.stats.prefill_ms = ms_per_token * static_cast<double>(size - warm);
    ::test::ScriptedOutput output(tokenizer_, job, says_);
    std::optional<engine::Finish> finish;
    while (!finish) finish = output.step(job);
    outcome.finish = *finish;
    outcome.stats.generated_tokens = output.written().size();
    job.on_done(outcome);
  }

  engine::Tokenizer tokenizer_;
  mutable std::recursive_mutex mutex_;
  std::string says_;
  std::string error_;
  std::optional<engine::Priority> holding_;
  std::vector<engine::Job> held_;
  std::vector<engine::Prompt> cache_;
  std::vector<Seen> seen_;
  Seen last_request_{};
};
}  // namespace completion::test
