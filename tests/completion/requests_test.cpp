// What a request gets: from memory, ahead of time, line by line, as choices, or not at all.
#include <cmath>
#include <deque>
#include <map>

#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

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
  std::atomic<int> jobs = 0;

  void submit(engine::Job job) override {
    // So that the cache knows the prompt.
    ScriptedEngine::submit({.prompt = job.prompt, .on_done = [](const engine::Outcome&) {}});
    if (!job.on_token) return job.on_done({});
    const std::scoped_lock lock(mutex_);
    ++jobs;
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
  // Until a test says otherwise the user never pauses, so nothing is written ahead.
  Requests() { options.pace.idle_delay = std::chrono::hours(1); }

  std::shared_ptr<Replies> start(const std::string& text, Request request = {}) {
    if (!editor) editor.emplace(project, engine, options);
    const Marked marked(text);
    const auto replies = std::make_shared<Replies>();
    request.cursor = {file, marked.cursor};
    request.on_partial = [replies](const Suggestion& partial) { replies->add_partial(partial); };
    editor->completer.open({file, language, marked.text});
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

TEST_F(Requests, TypingAlongOrAcceptingAPartNeedsNoModel) {
  engine->believe({{"x = counter(a, b) + 1\n", 1}, {"x = cow\n", 0.1}});
  EXPECT_EQ(ghost("x = cou$0\n"), "nter(a, b) + 1");
  EXPECT_EQ(from_memory("x = coun$0\n"), "ter(a, b) + 1");
  EXPECT_EQ(from_memory("x = counter$0\n"), "(a, b) + 1");
  EXPECT_EQ(from_memory("x = counter($0)\n"), "a, b) + 1");
  EXPECT_EQ(ask("x = counter(a$0)\n").suggestion, (Suggestion{", b) + 1", 13, 14}));
  EXPECT_EQ(from_memory("x = coun$0\n"), "ter(a, b) + 1");
  EXPECT_EQ(ghost("x = cow$0\n"), "");
  EXPECT_EQ(engine->jobs, 2);
}

TEST_F(Requests, MemoryIsNotUsedAfterAnEditNearbyOrInAnotherFile) {
  engine->believe({{"x = one\n", 1}, {"y = other\n", 1}});
  EXPECT_EQ(ghost("x = $0\n"), "one");
  EXPECT_EQ(ghost("y = o$0\n"), "ther");
  file = project.root() / "other.py";
  EXPECT_GT(ask("x = o$0\n").stats->generated_tokens, 0);
}

TEST_F(Requests, TheSuggestionAfterAnAcceptedOneIsWrittenAhead) {
  options.pace.idle_delay = {};
  engine->believe({{"x = 1\ny = 2\nz = 3\n", 1}});
  EXPECT_EQ(ghost("x = $0\n"), "1");
  editor->pause();
  EXPECT_EQ(engine->jobs, 2);
  const Answer next = ask("x = 1$0\n");
  EXPECT_EQ(next.suggestion.text, "\ny = 2");
  EXPECT_EQ(next.stats->generated_tokens, 0);
  editor->pause();
  const Answer after_enter = ask("x = 1\ny = 2\n$0\n");
  EXPECT_EQ(after_enter.suggestion.text, "z = 3");
  EXPECT_EQ(after_enter.stats->generated_tokens, 0);
}

TEST_F(Requests, ABlockArrivesLineByLine) {
  engine->believe({{block, 1}});
  const auto replies = start("if $0\n");
  EXPECT_EQ(replies->answer().suggestion.text, "a:\n    b()\n    c()\n    d()");
  EXPECT_THAT(replies->partials(),
              ElementsAre("a:", "a:\n    b()", "a:\n    b()\n    c()", "a:\n    b()\n    c()\n    d()"));
}

TEST_F(Requests, APartialKeepsItsRangeToTheEnd) {
  engine->believe({{"def f(a):\nb\n", 1}});
  const auto replies = start("def f($0):\n");
  EXPECT_EQ(replies->answer().suggestion, (Suggestion{"a):", 6, 8}));
  EXPECT_THAT(replies->partials(), ElementsAre("a):"));
}

TEST_F(Requests, TypingAlongASuggestionThatIsStillBeingWrittenLetsItGoOn) {
  engine->believe({{block, 1}});
  engine->write_up_to("b()\n");
  const auto first = start("if $0\n");
  first->partials(2);
  first->stop.request_stop();
  EXPECT_EQ(first->answer().kind, Answer::Kind::cancelled);

  const auto second = start("if a$0\n");
  EXPECT_THAT(second->partials(1), ElementsAre(":\n    b()"));
  engine->write_up_to("");
  const Answer answer = second->answer();
  EXPECT_EQ(answer.suggestion.text, ":\n    b()\n    c()\n    d()");
  EXPECT_EQ(answer.stats->computed_tokens, 0);
  EXPECT_EQ(engine->jobs, 1);
}

TEST_F(Requests, TypingPastWhereItWillEndStartsAnother) {
  engine->believe({{"if a:\n    b()\nelsewhere(1)\n", 1}});
  engine->write_up_to("else");
  start("if $0\n")->partials(2);
  const auto replies = start("if a:\n    b()\nels$0\n");
  std::promise<void> taken;
  editor->completer.with_repository([&](const auto&) { taken.set_value(); });
  taken.get_future().wait();
  EXPECT_EQ(engine->jobs, 1);
  engine->write_up_to("");
  EXPECT_EQ(replies->answer().suggestion.text, "ewhere(1)");
}

TEST_F(Requests, WorkThatNobodyWaitsForStopsAndItsLinesStay) {
  options.pace.idle_delay = {};
  engine->believe({{block, 1}});
  engine->write_up_to("b()\n");
  const auto replies = start("if $0\n");
  replies->partials(2);
  replies->stop.request_stop();
  wait_for([&] { return engine->is_cancelled(); });
  EXPECT_EQ(ghost("if a$0\n"), ":\n    b()");
}

TEST_F(Requests, AnExplicitRequestGetsTheThreeLikeliestChoices) {
  engine->believe({{"x = red\n", 8}, {"x = green\n", 4}, {"x = rose\n", 2}, {"x = blue\n", 1}});
  EXPECT_THAT(choices_of(ask("x = $0\n")), ElementsAre("red"));
  const auto replies = start("x = $0\n", invoked);
  EXPECT_THAT(choices_of(replies->answer()), ElementsAre("red", "green", "rose"));
  EXPECT_THAT(replies->partials(), ElementsAre("red"));
  EXPECT_EQ(from_memory("x = g$0\n"), "reen");
  EXPECT_EQ(from_memory("x = r$0\n", invoked), "ed");
}

TEST_F(Requests, ChoicesThatComeToTheSameAreOne) {
  engine->believe({{"f(a)\n", 2}, {"f(a\n", 1}});
  EXPECT_THAT(choices_of(ask("f($0)\n", invoked)), ElementsAre("a"));
}

TEST_F(Requests, LowConfidenceGivesSilenceUnlessTheUserAsks) {
  options.min_confidence = 0.9;
  engine->believe({{block, 2}, {"if b:\n", 1}, {"if c:\n", 1}});
  const auto replies = start("if $0\n");
  const Answer silence = replies->answer();
  EXPECT_EQ(silence.suggestion.text, "");
  EXPECT_LE(silence.stats->generated_tokens, 4);  // No further than the first line.
  EXPECT_THAT(replies->partials(), IsEmpty());
  EXPECT_THAT(ask("if $0\n", invoked).suggestion.text, HasSubstr("d()"));
  EXPECT_THAT(from_memory("if a$0\n"), HasSubstr("d()"));
}

TEST_F(Requests, ASuggestionGoesOnFromTheSelectedItem) {
  engine->believe({{"f(count)\n", 9}, {"f(colour.red) + 1\n", 1}});
  EXPECT_EQ(ask("f(cl$0)\n", {.selected = SelectedItem{2, 4, "colour"}}).suggestion,
            (Suggestion{"colour.red) + 1", 2, 5}));
  EXPECT_EQ(from_memory("f(colour$0)\n"), ".red) + 1");
  EXPECT_EQ(ask("f(cl$0)\n", {.selected = SelectedItem{2, 4, "close"}}).suggestion, (Suggestion{"", 4, 4}));
  EXPECT_THAT(ask("f(cl$0)\n", {.selected = SelectedItem{2, 99, "close"}}).error, HasSubstr("outside"));
}

TEST_F(Requests, AreOffByLanguageByPathAndInComments) {
  options.disabled_languages = {"shellscript", "odd"};
  options.disabled_paths = {"/docs/", "*.gen.py", "!keep.gen.py"};
  options.in_comments = false;
  engine->believe({{"x = 1\n", 1}, {"# x = 1\n", 1}});
  const auto is_off = [&](const std::filesystem::path& path, const std::string& name, const char* text = "x = $0\n") {
    file = path;
    language = name;
    const int jobs = engine->jobs;
    const bool is_silent = ghost(text).empty();
    EXPECT_EQ(engine->jobs, jobs + (is_silent ? 0 : 1));
    return is_silent;
  };
  EXPECT_TRUE(is_off(project.root() / "a", "sh"));
  EXPECT_TRUE(is_off(project.root() / "a.sh", ""));
  EXPECT_TRUE(is_off(project.root() / "b", "odd"));
  EXPECT_TRUE(is_off(project.root() / "docs/a.py", "python"));
  EXPECT_TRUE(is_off(project.root() / "src/a.gen.py", "python"));
  EXPECT_TRUE(is_off("Untitled.gen.py", "python"));
  EXPECT_TRUE(is_off(project.root() / "a.py", "python", "# x = $0\n"));
  EXPECT_FALSE(is_off(project.root() / "src/docs/a.py", "python"));
  EXPECT_FALSE(is_off(project.root() / "keep.gen.py", "python"));
  EXPECT_FALSE(is_off("Untitled-1", "python"));
}

TEST_F(Requests, ThePromptCanBeAskedForWithoutDisturbingOne) {
  engine->believe({{block, 1}});
  engine->write_up_to("b()\n");
  const auto replies = start("if $0\n");
  const auto describe = [&](const std::filesystem::path& path) {
    std::promise<PromptAnswer> answer;
    editor->completer.describe_prompt({path, 3}, [&](PromptAnswer given) { answer.set_value(std::move(given)); });
    return answer.get_future().get();
  };
  EXPECT_THAT(describe(file).report.value().text, testing::EndsWith("<|fim_middle|>if "));
  editor->completer.open({project.root() / ".env", "", std::make_shared<const std::string>("A=secret\n")});
  EXPECT_THAT(describe(project.root() / ".env").error, HasSubstr("enters no prompt"));
  engine->write_up_to("");
  EXPECT_THAT(replies->answer().suggestion.text, HasSubstr("d()"));
}
}  // namespace
}  // namespace completion::test
