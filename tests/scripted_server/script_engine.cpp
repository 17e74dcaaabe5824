#include "tests/scripted_server/script_engine.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <list>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/os/environment.h"
#include "tests/scripted_output.h"

namespace test {
namespace {
using Clock = std::chrono::steady_clock;
using engine::Finish;
using nlohmann::json;
using std::chrono::milliseconds;
using Tokens = std::vector<engine::TokenId>;

// A test may be rewriting the file, which then says nothing.
json read_script() {
  std::ifstream file(support::environment_variable("FORETYPE_SCRIPT").value_or(""));
  json script = json::parse(file, nullptr, false);
  return script.is_object() ? script : json::object();
}

void log(const json& script, const json& entry) {
  if (!script.contains("log")) return;
  std::ofstream(script["log"].get<std::string>(), std::ios::app)
      << entry.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

json reply_to(const std::string& prompt, const json& script) {
  json best = json::object();
  std::optional<std::pair<std::size_t, std::size_t>> best_rank;
  for (const json& reply : script.value("replies", json::array())) {
    const std::string when = reply.value("when", "");
    const std::size_t start = when.empty() ? 0 : prompt.rfind(when);
    const std::pair rank(start + when.size(), when.size());
    if (start == std::string::npos || rank <= best_rank) continue;
    best = reply;
    best_rank = rank;
  }
  return best;
}

class ScriptEngine final : public engine::Engine {
 public:
  explicit ScriptEngine(const engine::Gguf& file) : tokenizer_(file) {
    const std::string architecture(file.string("general.architecture").value_or(""));
    infos_.push_back(
        {.name = "scripted",
         .architecture = architecture,
         .context_tokens = static_cast<std::size_t>(file.integer(architecture + ".context_length").value_or(8192))});
    follow(read_script());
    thread_ = std::jthread([this](const std::stop_token& stopping) { work(stopping); });
  }

  [[nodiscard]] const engine::ModelInfo& info() const override {
    const std::scoped_lock lock(mutex_);
    return infos_.back();
  }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return tokenizer_; }
  [[nodiscard]] engine::Speed measure_speed() override { return {.prefill_seconds = 0.0005, .decode_seconds = 0.005}; }

  void submit(engine::Job job) override {
    const std::scoped_lock lock(mutex_);
    arrivals_.push_back({.job = std::move(job)});
    arrived_.notify_one();
  }

  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    const std::scoped_lock lock(mutex_);
    std::size_t warm = 0;
    for (const Tokens& known : cache_) {
      warm = std::max<std::size_t>(warm, std::ranges::mismatch(prompt, known).in1 - prompt.begin());
    }
    return warm;
  }

 private:
  struct Run {
    engine::Job job;
    bool begun = false;
    ScriptedOutput output;
    milliseconds pace{0};
    Clock::time_point due;  // Of the next token.
    engine::Outcome outcome;
  };

  void follow(const json& script) {
    const std::scoped_lock lock(mutex_);
    engine::ModelInfo info = infos_.back();
    info.back_end = has_lost_gpu_ ? "cpu (scripted)" : script.value("device", "cpu (scripted)");
    info.context_tokens = script.value("context_tokens", info.context_tokens);
    if (script.contains("gpu_unused")) info.gpu_unused = script["gpu_unused"].get<std::string>();
    if (script.contains("remote")) info.remote = script["remote"].get<std::string>();
    infos_.push_back(std::move(info));
  }

  // Jobs run side by side, each at its own pace.
  void work(const std::stop_token& stopping) {
    std::list<Run> runs;
    while (true) {
      std::unique_lock lock(mutex_);
      const milliseconds pause(runs.empty() ? 60'000 : 1);
      arrived_.wait_for(lock, stopping, pause, [this] { return !arrivals_.empty(); });
      runs.splice(runs.end(), arrivals_);
      lock.unlock();
      if (runs.empty() && stopping.stop_requested()) return;
      runs.remove_if([&](Run& run) {
        const std::optional<Finish> finish = stopping.stop_requested() ? Finish::cancelled : advance(run);
        if (finish) conclude(run, *finish);
        return finish.has_value();
      });
    }
  }

  std::optional<Finish> advance(Run& run) {
    const engine::Job& job = run.job;
    while (!job.cancelled.stop_requested()) {
      if (!run.begun) begin(run);
      if (Clock::now() < run.due) return run.output.finish(job);
      run.due += run.pace;
      if (const std::optional<Finish> finish = run.output.step(job)) return finish;
    }
    return Finish::cancelled;
  }

  void begin(Run& run) {
    const engine::Job& job = run.job;
    const json script = read_script();
    const std::string prompt = tokenizer_.decode(job.prompt.tokens) + job.healing;
    const json reply = reply_to(prompt, script);
    has_lost_gpu_ |= reply.value("loses_card", false);
    follow(script);
    log(script, {{"prompt", prompt}, {"max_tokens", job.max_tokens}});

    run.begun = true;
    const Finish at_end = reply.contains("error")         ? Finish::failed
                          : reply.value("cut_off", false) ? Finish::length
                                                          : Finish::stop_token;
    run.output = ScriptedOutput(tokenizer_, job, reply.value("say", ""), at_end);
    run.pace = milliseconds(reply.value("ms_per_token", 0));
    run.due = Clock::now() + run.pace;

    const std::size_t size = job.prompt.tokens.size();
    const std::size_t warm = std::min(warm_tokens(job.prompt.tokens), std::max<std::size_t>(size, 1) - 1);
    run.outcome = {.error = reply.value("error", ""),
                   .stats = {.prompt_tokens = size, .reused_tokens = warm, .computed_tokens = size - warm}};
    if (job.on_progress) job.on_progress(size);
  }

  void conclude(Run& run, Finish finish) {
    run.outcome.stats.generated_tokens = run.output.written().size();
    if (run.begun) {
      constexpr std::size_t most_sequences = 32;
      const std::scoped_lock lock(mutex_);
      Tokens& known = cache_.emplace_back(run.job.prompt.tokens);
      known.insert(known.end(), run.output.written().begin(), run.output.written().end());
      if (cache_.size() > most_sequences) cache_.pop_front();
    }
    if (finish == Finish::cancelled) log(read_script(), {{"cancelled_after", run.outcome.stats.generated_tokens}});
    run.outcome.finish = finish;
    if (run.job.on_done) run.job.on_done(run.outcome);
  }

  engine::Tokenizer tokenizer_;
  bool has_lost_gpu_ = false;
  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable_any arrived_;
  std::deque<engine::ModelInfo> infos_;  // Earlier ones stay valid.
  std::list<Run> arrivals_;
  std::deque<Tokens> cache_;
  std::jthread thread_;
};
}  // namespace

std::unique_ptr<engine::Engine> load_script_engine(const engine::EngineOptions& options,
                                                   const std::function<void(double)>& progress) {
  constexpr int steps = 10;
  const json script = read_script();
  log(script, {{"load", options.model.string()}});
  for (int step = 1; step <= steps; ++step) {
    std::this_thread::sleep_for(milliseconds(script.value("load_ms", 0)) / steps);
    if (progress) progress(static_cast<double>(step) / steps);
  }
  return std::make_unique<ScriptEngine>(engine::Gguf(options.model));
}
}  // namespace test
