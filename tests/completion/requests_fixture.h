// An editor that sends single requests, to a model whose probabilities a test sets.
#pragma once

#include <cmath>
#include <deque>
#include <map>

#include "tests/completion/editor.h"

namespace completion::test {
// A model that believes in a few whole texts, each with a weight, and writes the likeliest next byte.
class BelievingEngine : public ScriptedEngine {
 public:
  void believe(std::map<std::string, double> texts) {
    const std::scoped_lock lock(mutex_);
    texts_ = std::move(texts);
  }
  // It writes no further than the end of these words, until told others. Empty words let it finish.
  void write_up_to(std::string words) {
    const std::scoped_lock lock(mutex_);
    pause_after_ = std::move(words);
    work();
  }
  [[nodiscard]] bool is_cancelled() {
    const std::scoped_lock lock(mutex_);
    return !jobs_.empty() && jobs_.front().job.cancelled.stop_requested();
  }
  // Of the jobs since the last call.
  [[nodiscard]] std::string take_likely_output() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(likely_output_, {});
  }
  std::atomic<int> jobs = 0;

  void submit(engine::Job job) override {
    // So that the cache knows the prompt.
    ScriptedEngine::submit({.prompt = job.prompt, .on_done = [](const engine::Outcome&) {}});
    if (!job.on_token) return job.on_done({});
    const std::scoped_lock lock(mutex_);
    ++jobs;
    likely_output_ += tokenizer().decode(job.likely_output);
    const std::string prompt = tokenizer().decode(job.prompt.tokens);
    const std::size_t prefix = prompt.find("<|fim_prefix|>") + 14;
    std::string text = prompt.substr(prefix, prompt.find("<|fim_suffix|>") - prefix) +
                       prompt.substr(prompt.find("<|fim_middle|>") + 14);
    const std::string healed = text + job.healing;
    jobs_.push_back({std::move(job), std::move(text), healed});
    work();
  }

 private:
  struct Running {
    engine::Job job;
    std::string text;
    std::string healed;
    std::size_t count = 0;
  };

  void work() {
    for (; !jobs_.empty(); jobs_.pop_front()) {
      Running& running = jobs_.front();
      std::optional<engine::Finish> finish;
      while (!finish) {
        if (running.job.cancelled.stop_requested()) break;
        if (!pause_after_.empty() && running.text.ends_with(pause_after_)) return;
        finish = step(running);
      }
      const std::size_t size = running.job.prompt.tokens.size();
      running.job.on_done({.finish = finish.value_or(engine::Finish::cancelled),
                           .stats = {.prompt_tokens = size,
                                     .reused_tokens = size - 1,
                                     .computed_tokens = 1,
                                     .generated_tokens = running.count}});
    }
  }

  std::optional<engine::Finish> step(Running& running) const {
    std::map<engine::TokenId, double> weights;
    double total = 0;
    for (const auto& [text, weight] : texts_) {
      if (!text.starts_with(running.text) || !text.starts_with(running.healed) || text == running.text) continue;
      const engine::TokenId token = tokenizer().encode(text.substr(running.text.size(), 1)).front();
      if (std::ranges::count(running.job.banned_tokens, token) > 0) continue;
      weights[token] += weight;
      total += weight;
    }
    if (weights.empty()) return engine::Finish::stop_token;
    const auto [token, weight] = *std::ranges::max_element(weights, {}, [](const auto& each) { return each.second; });
    running.text += tokenizer().bytes(token);
    ++running.count;
    if (!running.job.on_token(token, static_cast<float>(std::log(weight / total)))) return engine::Finish::stopped;
    return running.count == running.job.max_tokens ? std::optional(engine::Finish::length) : std::nullopt;
  }

  std::mutex mutex_;
  std::map<std::string, double> texts_;
  std::string pause_after_;
  std::string likely_output_;
  std::deque<Running> jobs_;
};

// What one request has been sent.
class Replies {
 public:
  void add_partial(const Suggestion& partial) {
    const std::scoped_lock lock(mutex_);
    partials_.push_back(partial.text);
  }
  std::vector<std::string> partials(std::size_t at_least = 0) {
    const auto so_far = [&] {
      const std::scoped_lock lock(mutex_);
      return partials_;
    };
    wait_for([&] { return so_far().size() >= at_least; });
    return so_far();
  }
  Answer answer() { return promise.get_future().get(); }

  std::promise<Answer> promise;
  std::stop_source stop;

 private:
  std::mutex mutex_;
  std::vector<std::string> partials_;
};

class Requests : public testing::Test {
 protected:
  // Until a test says otherwise the user never pauses, so nothing is written ahead, and no suggestion is cut.
  Requests() {
    options.pace.idle_delay = std::chrono::hours(1);
    options.min_confidence = 0;
  }

  std::shared_ptr<Replies> start(const std::string& text, Request request = {}) {
    if (!editor) editor.emplace(project, engine, options);
    const Marked marked(text);
    const auto replies = std::make_shared<Replies>();
    request.cursor = {file, marked.cursor};
    request.on_partial = [replies](const Suggestion& partial) { replies->add_partial(partial); };
    editor->completer.workspace().open({file, language, marked.text});
    editor->completer.suggest(request, replies->stop.get_token(),
                              [replies](Answer answer) { replies->promise.set_value(std::move(answer)); });
    return replies;
  }
  Answer ask(const std::string& text, Request request = {}) { return start(text, std::move(request))->answer(); }
  std::string ghost(const std::string& text) { return ask(text).suggestion.text; }

  std::string from_memory(const std::string& text, Request request = {}) {
    const int jobs = engine->jobs;
    const Answer answer = ask(text, std::move(request));
    EXPECT_EQ(engine->jobs, jobs);
    EXPECT_EQ(answer.stats->computed_tokens + answer.stats->generated_tokens, 0);
    EXPECT_EQ(answer.stats->reused_tokens, answer.stats->prompt_tokens);
    return answer.suggestion.text;
  }

  static std::vector<std::string> choices_of(const Answer& answer) {
    std::vector<std::string> texts{answer.suggestion.text};
    for (const Suggestion& choice : answer.alternatives) texts.push_back(choice.text);
    return texts;
  }

  const Request invoked{.trigger = Trigger::invoked};
  const std::string block = "if a:\n    b()\n    c()\n    d()\ne()\n";
  Project project;
  Options options = project.options(2048);
  std::filesystem::path file = project.root() / "main.py";
  std::string language = "python";
  std::shared_ptr<BelievingEngine> engine = std::make_shared<BelievingEngine>();
  std::optional<Editor> editor;
};
}  // namespace completion::test
