// Several jobs at once: who goes first, what they share, and that each is answered exactly once.
#include <atomic>
#include <future>
#include <latch>

#include "engine/decode/scheduler.h"
#include "tests/engine/running.h"

namespace engine::test {
namespace {
class Scheduled : public testing::Test {
 protected:
  struct Submitted {
    Output output;
    std::promise<void> done;
    std::stop_source stop;

    const Output& wait() {
      done.get_future().get();
      return output;
    }
  };

  void submit(Submitted& submitted, Job job) {
    record(job, submitted.output);
    job.cancelled = submitted.stop.get_token();
    job.on_done = [this, &submitted](const Outcome& outcome) {
      submitted.output.outcome = outcome;
      finished.push_back(&submitted);
      submitted.done.set_value();
    };
    scheduler.submit(std::move(job));
  }

  // A posted task runs before the next op, so a chain of them counts ops.
  void after_ops(int ops, const std::function<void()>& action) {
    scheduler.post([=, this] { ops == 0 ? action() : after_ops(ops - 1, action); });
  }

  // Starts the first job, and acts when it is some ops into its first chunk.
  void interrupt(Job job, const std::function<void()>& action) {
    job.on_progress = [=, this](std::size_t warm) {
      if (warm == 0) after_ops(5, action);
    };
    submit(first, std::move(job));
  }

  Submitted first;
  Submitted second;
  std::vector<const Submitted*> finished;
  const Tokens text = random_tokens(400, 1);
  const EngineOptions options{.model = golden("qwen35moe")};
  const Model model{options};
  Runtime runtime{options, model, open_device(model, options)};
  Scheduler scheduler{runtime, {}};
};

TEST(TwoEngines, ChatOnOneWaitsWhileTheOtherServesAKey) {
  const auto completing = load_engine({.model = golden("qwen2")});
  const auto chatting = load_engine({.model = golden("qwen3")});
  std::promise<void> chat_done;
  const std::future<void> chat = chat_done.get_future();
  Job key{.prompt = {{1, 2}}, .max_tokens = 1};
  key.on_token = [&](TokenId, float) {
    chatting->submit(
        {.prompt = {{1}}, .priority = Priority::chat, .on_done = [&](const Outcome&) { chat_done.set_value(); }});
    EXPECT_EQ(chat.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
    return true;
  };
  run(*completing, key);
  chat.wait();
}

TEST_F(Scheduled, AKeyOvertakesAPassWhichThenGoesOnUnharmed) {
  const Tokens other = random_tokens(30, 2);
  interrupt({.prompt = {text}, .priority = Priority::background, .max_tokens = 4},
            [&] { submit(second, {.prompt = {other}, .max_tokens = 4}); });
  EXPECT_TRUE(first.wait().logits == generate_cold(options, text).logits);
  EXPECT_TRUE(second.wait().logits == generate_cold(options, other).logits);
  EXPECT_EQ(finished, (std::vector<const Submitted*>{&second, &first}));
}

TEST_F(Scheduled, TheNextKeyTakesOverTheChunkOfACancelledOne) {
  std::vector<std::size_t> progress;
  interrupt({.prompt = {text}, .max_tokens = 4}, [&] {
    first.stop.request_stop();
    submit(second, {.prompt = {text + Tokens{5}}, .max_tokens = 4, .on_progress = [&](std::size_t warm) {
                      progress.push_back(warm);
                    }});
  });
  EXPECT_EQ(first.wait().outcome.finish, Finish::cancelled);
  EXPECT_TRUE(second.wait().logits == generate_cold(options, text + Tokens{5}).logits);
  EXPECT_EQ(progress, (std::vector<std::size_t>{400, 401}));
  EXPECT_EQ(second.output.outcome.stats.computed_tokens, 401) << "it had to wait for them all";
}

TEST_F(Scheduled, ChatGetsOnWhileSeveralPeopleNeverStopTyping) {
  std::atomic<bool> is_answered = false;
  std::latch typists_done(3);
  std::function<void()> type = [&] {
    scheduler.submit({.prompt = {text}, .max_tokens = 8, .on_done = [&](const Outcome&) {
                        is_answered ? typists_done.count_down() : type();
                      }});
  };
  for (int typist = 0; typist < 3; ++typist) type();
  submit(first, {.prompt = {random_tokens(50, 2)}, .priority = Priority::chat, .max_tokens = 8});
  EXPECT_EQ(first.wait().tokens.size(), 8);
  is_answered = true;
  typists_done.wait();
}

TEST_F(Scheduled, ACancelledJobStops) {
  interrupt({.prompt = {text}, .max_tokens = 4}, [&] {
    first.stop.request_stop();
    submit(second, {.prompt = {random_tokens(30, 2)}, .max_tokens = 40});
  });
  second.wait();
  EXPECT_TRUE(first.wait().tokens.empty());
  EXPECT_EQ(runtime.cache.resumable_length(text), 0);
}

TEST(Engine, AnswersEveryJobOnceWhenItIsDestroyed) {
  std::atomic<int> answers = 0;
  auto engine = load_engine({.model = golden("qwen35moe")});
  for (unsigned seed = 0; seed < 20; ++seed) {
    engine->submit(
        {.prompt = {random_tokens(900, seed)}, .max_tokens = 500, .on_done = [&](const Outcome&) { ++answers; }});
  }
  engine.reset();
  EXPECT_EQ(answers, 20);
}

TEST(Engine, MeasuresItsSpeedWithoutTouchingTheCache) {
  const auto engine = load_engine({.model = golden("qwen35moe")});
  const Speed speed = engine->measure_speed();
  EXPECT_GT(std::min({speed.prefill_seconds, speed.decode_seconds, speed.attention_seconds}), 0);
  EXPECT_EQ(engine->warm_tokens(Tokens{0, 1, 2}), 0);
}
}  // namespace
}  // namespace engine::test
