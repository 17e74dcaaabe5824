// What the prefix cache saves, and that it never changes a bit.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <thread>

#include "tests/engine/running.h"

namespace engine::test {
namespace {
const Tokens pack = random_tokens(300, 1);
const Tokens frame_tokens = random_tokens(100, 2);

Prompt with_tail(const Tokens& tail) {
  return {pack + frame_tokens + tail, {{pack.size()}, {pack.size() + frame_tokens.size()}}};
}

class HybridCache : public testing::Test {
 protected:
  // Runs the prompt warm, checks it against a cold run, and gives the tokens that had to be computed.
  std::size_t computed(const Prompt& prompt) {
    const Output warm = generate(*engine, prompt);
    EXPECT_TRUE(warm.logits == generate_cold(options, prompt.tokens).logits);
    EXPECT_EQ(warm.outcome.stats.reused_tokens + warm.outcome.stats.computed_tokens, prompt.tokens.size());
    return warm.outcome.stats.computed_tokens;
  }

  EngineOptions options{.model = golden("qwen35moe"), .threads = 2};
  std::unique_ptr<Engine> engine = load_engine(options);
};

TEST_F(HybridCache, TypingComputesOnlyTheNewTokenHoweverLongTheTail) {
  const Tokens typed = random_tokens(130, 3);
  EXPECT_EQ(computed(with_tail({})), 400);
  for (auto end = typed.begin() + 1; end < typed.end(); ++end) {
    ASSERT_LE(generate(*engine, with_tail({typed.begin(), end})).outcome.stats.computed_tokens, 1);
  }
  EXPECT_EQ(computed(with_tail(typed)), 1);
}

TEST_F(HybridCache, TheHttpPortLearnsNothingOfTheUsersPrompts) {
  EXPECT_EQ(computed(with_tail({})), 400);
  Prompt guess = with_tail({});
  guess.requester = Requester::port;
  EXPECT_EQ(engine->warm_tokens_for_port(guess.tokens), 0);
  EXPECT_EQ(computed(guess), 400);
  EXPECT_EQ(computed(guess), 0);
  EXPECT_EQ(engine->warm_tokens_for_port(guess.tokens), 400);
}

TEST_F(HybridCache, BackspaceComputesNothing) {
  Tokens typed = random_tokens(90, 3);
  computed(with_tail(typed));
  for (int key = 0; key < 16; ++key) {
    typed.pop_back();
    ASSERT_EQ(computed(with_tail(typed)), 0) << key;
  }
}

TEST_F(HybridCache, AChangeInTheMiddleResumesAtTheCheckpointBeforeIt) {
  computed(with_tail({1, 2, 3}));
  Prompt changed = with_tail({1, 2, 3});
  changed.tokens[350] ^= 1;
  EXPECT_EQ(computed(changed), 103);
  EXPECT_EQ(computed(with_tail({1, 2, 3})), 0);
  EXPECT_EQ(engine->warm_tokens(pack + Tokens{frame_tokens[0], frame_tokens[1]}), pack.size());
}

TEST_F(HybridCache, AcceptedOutputIsNotComputedAgain) {
  for (const std::size_t length : {20, 65, 66, 67, 68, 100}) {
    const Tokens tail{static_cast<TokenId>(length)};
    const Output output = generate(*engine, with_tail(tail), length);
    EXPECT_EQ(computed(with_tail(tail + output.tokens)), 1) << length;
  }
}

TEST_F(HybridCache, UnderPressureThePackOutlivesTheFramesAfterIt) {
  options.cache_bytes = 12 * engine->info().state_bytes + 1500 * engine->info().kv_bytes_per_token;
  engine = load_engine(options);
  const auto frame = [](unsigned seed) { return Prompt{pack + random_tokens(100, seed), {{300}, {400}}}; };
  computed(frame(10));
  for (unsigned seed = 11; seed < 40; ++seed)
    ASSERT_EQ(generate(*engine, frame(seed)).outcome.stats.computed_tokens, 100);
  EXPECT_EQ(computed(frame(38)), 0);
  EXPECT_EQ(computed(frame(10)), 100);
}

TEST_F(HybridCache, LongWorkInOneProjectLeavesTheOtherWarm) {
  options.cache_bytes = 40 * engine->info().state_bytes + 2500 * engine->info().kv_bytes_per_token;
  for (const bool is_open : {true, false}) {
    engine = load_engine(options);
    auto first = std::make_shared<int>();
    const auto second = std::make_shared<int>();
    const Prompt left{random_tokens(400, 5), {{300}, {398}}, first};
    generate(*engine, left);
    if (!is_open) first.reset();
    for (unsigned seed = 10; seed < 70; ++seed) {
      generate(*engine, {pack + random_tokens(50, seed), {{300}, {350}}, second});
    }
    EXPECT_EQ(computed(left) == 0, is_open);
  }
}

TEST_F(HybridCache, BackgroundWorkLeavesAnExpectedPromptWarmUntilTheUserTypesElsewhere) {
  options.cache_bytes = 20 * engine->info().state_bytes + 1500 * engine->info().kv_bytes_per_token;
  for (const bool has_typed : {false, true}) {
    engine = load_engine(options);
    const Prompt expected{pack + random_tokens(50, 5), {{300}, {348}}};
    run(*engine, {.prompt = expected, .priority = Priority::expected});
    if (has_typed) generate(*engine, {pack + random_tokens(50, 6), {{300}, {348}}});
    for (unsigned seed = 10; seed < 40; ++seed)
      run(*engine, {.prompt = {pack + random_tokens(150, seed), {{300}, {450}}}, .priority = Priority::background});
    EXPECT_EQ(computed(expected) == 0, !has_typed);
  }
}

TEST(Cache, APlainTransformerResumesAnywhere) {
  const EngineOptions options{.model = golden("qwen2")};
  const auto engine = load_engine(options);
  Tokens tokens = pack;
  generate(*engine, {tokens});
  tokens[123] ^= 1;
  const Output output = generate(*engine, {tokens});
  EXPECT_EQ(output.outcome.stats.reused_tokens, 123);
  EXPECT_TRUE(output.logits == generate_cold(options, tokens).logits);
}

// An editor in miniature, driven by one seed.
class Editor {
 public:
  explicit Editor(unsigned seed) : random_(seed) {
    options_ = {.model = golden(below(4) == 0 ? "qwen3" : "qwen35moe"),
                .kv = static_cast<KvType>(below(4)),
                .state_folder = folder_.path()};
    restart();
  }

  void act() {
    const std::size_t kind = below(12);
    if (kind < 4) layers_.back() = layers_.back() + fresh(1 + below(kind == 0 ? 60 : 3));
    if (kind == 4 || kind == 5)
      layers_.back().resize(layers_.back().size() - below(std::min<std::size_t>(layers_.back().size(), 30) + 1));
    if (kind == 6) layers_ = {layers_[0], layers_[1], fresh(1 + below(90)), {}};
    if (kind == 7) layers_[below(3)] = fresh(1 + below(450));
    if (kind == 8 && !visited_.empty()) layers_ = visited_[below(visited_.size())];
    if (kind == 9) restart();
    visited_.push_back(layers_);

    Prompt prompt;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      prompt.tokens = prompt.tokens + layers_[i];
      if (i + 1 < layers_.size()) prompt.checkpoints.push_back({prompt.tokens.size(), /*saved=*/i < 2});
    }
    if (below(3) == 0) submit_and_cancel(prompt);
    const std::size_t length = 1 + below(10);
    const Output warm = generate(*engine_, prompt, length);
    RC_ASSERT(warm.logits.size() == length);
    RC_ASSERT_FALSE(warm.logits != generate_cold(options_, prompt.tokens, length).logits);
    if (below(4) == 0) layers_.back() = layers_.back() + warm.tokens;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Tokens fresh(std::size_t count) { return random_tokens(count, random_()); }

  void restart() {
    engine_.reset();
    options_.threads = 1 + below(2);
    options_.draft = std::array{Draft::automatic, Draft::off, Draft::copy}[below(3)];
    options_.cache_bytes = below(2) == 0 ? std::nullopt : std::optional(below(1'000'000));
    engine_ = load_engine(options_);
  }

  // The job is stopped wherever it happens to be, or else runs on beside the next one.
  void submit_and_cancel(const Prompt& prompt) {
    std::stop_source stop;
    engine_->submit({.prompt = prompt,
                     .priority = static_cast<Priority>(below(3)),
                     .max_tokens = below(80),
                     .cancelled = stop.get_token()});
    std::this_thread::sleep_for(std::chrono::microseconds(below(3000)));
    if (below(3) != 0) stop.request_stop();
  }

  std::mt19937 random_;
  ScratchFolder folder_;
  EngineOptions options_;
  std::unique_ptr<Engine> engine_;
  std::vector<Tokens> layers_{fresh(100), fresh(70), fresh(40), {}};
  std::vector<std::vector<Tokens>> visited_;
};

RC_GTEST_PROP(Cache, WarmLogitsEqualColdOnesAfterAnyEditsJumpsCancelsEvictionsAndRestarts, ()) {
  Editor editor(*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<unsigned>())));
  for (int step = 0; step < 10; ++step) editor.act();
}
}  // namespace
}  // namespace engine::test
