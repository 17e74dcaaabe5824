// Whatever the editor does, a warm engine suggests what a cold one would.
#include <deque>
#include <random>

#include "tests/completion/editor.h"

namespace completion::test {
namespace {
// Passes jobs on to the real engine, and keeps what each finished request asked for and got.
class RecordingEngine : public engine::Engine {
 public:
  struct Record {
    engine::Job job;  // Without callbacks, checkpoints or a stop token.
    std::vector<engine::TokenId> tokens;
    std::vector<float> logits;
  };

  RecordingEngine(const engine::EngineOptions& options, std::deque<Record>& records)
      : records_(records), real_(engine::load_engine(options)) {}

  [[nodiscard]] const engine::ModelInfo& info() const override { return real_->info(); }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return real_->tokenizer(); }
  [[nodiscard]] engine::Speed measure_speed() override { return real_->measure_speed(); }
  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    return real_->warm_tokens(prompt);
  }

  void submit(engine::Job job) override {
    if (job.on_token) {
      Record& record = records_.emplace_back(Record{{.prompt = {job.prompt.tokens, {}},
                                                     .healing = job.healing,
                                                     .stop_tokens = job.stop_tokens,
                                                     .banned_tokens = job.banned_tokens}});
      job.on_logits = [&record](std::span<const float> logits) {
        record.logits.insert(record.logits.end(), logits.begin(), logits.end());
      };
      job.on_token = [&record, next = job.on_token](engine::TokenId token, float log_probability) {
        record.tokens.push_back(token);
        return next(token, log_probability);
      };
    }
    real_->submit(std::move(job));
  }

 private:
  std::deque<Record>& records_;
  std::unique_ptr<engine::Engine> real_;
};

class RealEngine : public testing::TestWithParam<unsigned> {
 protected:
  void restart() {
    editor.reset();
    // Every other cache is so small that chains are evicted.
    const engine::EngineOptions engine_options{
        .model = model,
        .cache_bytes = below(2) == 0 ? std::optional<std::size_t>(1 << 20) : std::nullopt,
        .state_folder = project.state() / "engine"};
    Options options = project.options(2700);
    options.max_tokens = 6;
    options.min_confidence = 0;
    options.state_folder = project.state();
    editor.emplace(project, std::make_shared<RecordingEngine>(engine_options, records), options);
  }

  void act() {
    std::string& text = texts[file];
    const auto insert = [&](const std::string& typed, const std::string& paired = "") {
      text.insert(cursor, typed + paired);
      cursor += typed.size();
    };
    switch (below(12)) {
      case 0:
        return insert("(", ")");
      case 1:
        return insert("\n    ");
      case 2:
      case 3:
        if (cursor > 0) text.erase(--cursor, 1);
        return;
      case 4:
        file = below(texts.size());
        cursor = below(texts[file].size());
        return;
      case 5:
        editor->pause();
        return;
      case 6:
        if (below(3) == 0) restart();
        return;
      default:
        return insert(std::string(1, "self return"[below(11)]));
    }
  }

  std::size_t below(std::size_t limit) { return random() % limit; }

  const std::filesystem::path model = engine::test::golden("qwen35moe");
  std::mt19937 random{GetParam()};
  Project project;
  std::array<std::string, 2> texts{numbered_lines("a", 0, 80), numbered_lines("b", 0, 20)};
  std::size_t file = 0;
  std::size_t cursor = 400;
  std::deque<RecordingEngine::Record> records;
  std::optional<Editor> editor;
};

TEST_P(RealEngine, AnswersEveryRequestOnceAndAsAColdEngineWould) {
  project.write_modules(3);
  restart();
  std::vector<std::future<Answer>> answers;
  for (int step = 0; step < 40; ++step) {
    act();
    const std::stop_source stop;
    answers.push_back(editor->start_request(fmt::format("open_{}.py", file),
                                            std::string(texts[file]).insert(cursor, "$0"), stop.get_token()));
    const std::size_t patience = below(4);
    if (patience == 0) stop.request_stop();
    if (patience > 1) answers.back().wait();
  }
  editor.reset();
  for (std::future<Answer>& answer : answers) EXPECT_EQ(answer.get().error, "");

  std::erase_if(records, [](const auto& record) { return record.tokens.empty(); });
  EXPECT_GE(records.size(), 10);
  for (RecordingEngine::Record& warm : records) {
    std::vector<engine::TokenId> tokens;
    std::vector<float> all_logits;
    warm.job.max_tokens = warm.tokens.size();
    warm.job.on_logits = [&](std::span<const float> logits) {
      all_logits.insert(all_logits.end(), logits.begin(), logits.end());
    };
    warm.job.on_token = [&](engine::TokenId token, float) {
      tokens.push_back(token);
      return true;
    };
    engine::run(*engine::load_engine({.model = model, .draft = engine::Draft::off}), warm.job);
    EXPECT_EQ(warm.tokens, tokens);
    EXPECT_TRUE(warm.logits == all_logits);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RealEngine, testing::Values(1U, 2U, 3U));
}  // namespace
}  // namespace completion::test
