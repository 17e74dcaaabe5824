// Sampling, healing, stopping and drafting.
#include <cmath>

#include "engine/decode/draft_depth.h"
#include "engine/decode/sampler.h"
#include "tests/engine/running.h"
#include "tests/reference/reference_kernels.h"

namespace engine::test {
namespace {
class Sampled : public testing::Test {
 protected:
  // The share of each token, when tokens 0 to 3 have the probabilities 0.4, 0.3, 0.2 and 0.1.
  std::vector<double> shares(const Sampling& sampling) {
    for (int i = 0; i < 4; ++i) logits[i] = std::log(0.4F - 0.1F * i);
    Sampler sampler(tokenizer, {.sampling = sampling});
    std::vector<double> seen(4);
    for (int i = 0; i < 5000; ++i) seen.at(next(sampler).token) += 1.0 / 5000;
    return seen;
  }
  kernels::Pick next(Sampler& sampler) {
    std::vector<float> row = logits;
    const kernels::Pick pick = sampler.pick(*kernels, {row.data(), 1, row.size()}).front();
    sampler.accept(pick);
    return pick;
  }
  static auto near(const std::vector<double>& expected) {
    return testing::Pointwise(testing::DoubleNear(0.02), expected);
  }

  std::unique_ptr<kernels::Kernels> kernels = kernels::make_reference_kernels();
  Tokenizer tokenizer{Gguf(golden("qwen35"))};
  std::vector<float> logits = std::vector<float>(tokenizer.size(), -100);
};

TEST_F(Sampled, FollowsTemperatureTopKAndTopP) {
  EXPECT_THAT(shares({}), near({1, 0, 0, 0}));
  EXPECT_THAT(shares({.temperature = 1}), near({0.4, 0.3, 0.2, 0.1}));
  EXPECT_THAT(shares({.temperature = 0.5}), near({16 / 30.0, 9 / 30.0, 4 / 30.0, 1 / 30.0}));
  EXPECT_THAT(shares({.temperature = 1, .top_k = 2}), near({4 / 7.0, 3 / 7.0, 0, 0}));
  EXPECT_THAT(shares({.temperature = 1, .top_p = 0.75}), near({4 / 9.0, 3 / 9.0, 2 / 9.0, 0}));
}

TEST_F(Sampled, MinPDropsWhatIsFarLessLikelyThanTheBest) {
  EXPECT_THAT(shares({.temperature = 1, .min_p = 0.6F}), near({4 / 7.0, 3 / 7.0, 0, 0}));
  EXPECT_THAT(shares({.temperature = 0.5, .min_p = 0.6F}), near({1, 0, 0, 0}));
  EXPECT_THAT(shares({.temperature = 1, .min_p = 1}), near({1, 0, 0, 0}));
}

TEST_F(Sampled, PenaltiesCountWhatWasWritten) {
  const auto written = [&](const Sampling& sampling, Tokens prompt = {}) {
    Sampler sampler(tokenizer, {.prompt = {std::move(prompt)}, .sampling = sampling});
    Tokens tokens(5);
    for (TokenId& token : tokens) token = next(sampler).token;
    return tokens;
  };
  logits[1] = 3;
  logits[2] = 2.2F;
  logits[3] = 1.6F;
  EXPECT_EQ(written({.presence_penalty = 1}), Tokens({1, 2, 1, 1, 1}));
  EXPECT_EQ(written({.frequency_penalty = 1}), Tokens({1, 2, 1, 3, 2}));
  EXPECT_EQ(written({.repetition_penalty = 2}), Tokens({1, 2, 3, 1, 1}));
  EXPECT_EQ(written({.repetition_penalty = 2}, {1}), Tokens({2, 3, 1, 1, 1}));
  EXPECT_EQ(written({.repetition_penalty = 2}, Tokens{1} + Tokens(64, 9)), Tokens({1, 2, 3, 1, 1}));
  for (const int token : {1, 2, 3}) logits[token] -= 4;
  EXPECT_EQ(written({.repetition_penalty = 2}), Tokens({1, 2, 1, 1, 1}));
}

TEST(Sampling, TakesWhatMakesSenseOfAFilesAdvice) {
  const ScratchFolder scratch;
  EditedGguf model(golden("qwen35"));
  model.metadata.set_number("general.sampling.temp", 0.5F);
  model.metadata.set_integer("general.sampling.top_k", 0);
  model.metadata.set_number("general.sampling.top_p", NAN);
  model.metadata.set_string("general.sampling.min_p", "low");
  model.metadata.set_number("general.sampling.penalty_repeat", 1.25F);
  const SamplingChoices advice = load_engine({.model = model.save(scratch / "advised.gguf")})->info().sampling;
  EXPECT_THAT(advice.over({.temperature = 1, .top_p = 0.75F, .top_k = 20}),
              testing::FieldsAre(0.5F, 0.75F, std::nullopt, 0, 0, 0, 0, 1.25F));
}

TEST_F(Sampled, NeverGivesPaddingOrABannedToken) {
  ASSERT_FALSE(tokenizer.unused_tokens().empty());
  logits[tokenizer.unused_tokens()[0]] = 3;
  logits[7] = 2;
  logits[9] = 1;
  logits[11] = 1;
  Sampler sampler(tokenizer, {.banned_tokens = {7}});
  EXPECT_THAT(next(sampler), testing::FieldsAre(9, testing::FloatEq(std::log(0.5F))));
}

TEST_F(Sampled, RefusesLogitsThatAreNotNumbers) {
  logits[5] = NAN;
  Sampler sampler(tokenizer, {});
  EXPECT_THAT([&] { return next(sampler); }, is_refused("damaged"));
}

TEST(Decoding, HealedOutputBeginsWithWhatWasTakenBack) {
  const auto engine = load_engine({.model = golden("qwen35")});
  for (const std::string healing : {"x", "retur", "    ", "\xce", "μs = ", "<|"}) {
    for (const float temperature : {0.0F, 2.0F}) {
      const Output output = run_recorded(
          *engine, {.prompt = {{1, 2, 3}}, .max_tokens = 10, .sampling = {temperature}, .healing = healing});
      EXPECT_THAT(engine->tokenizer().decode(output.tokens), testing::StartsWith(healing));
    }
  }
}

TEST(Decoding, HealingGivesTheAllowedTokensTheLogitsOfTheWholeHead) {
  const auto engine = load_engine({.model = golden("granite")});
  const std::vector<float> whole = generate(*engine, {{1, 2, 3}}, 1).logits.at(0);
  for (const std::string healing : {"x", "retur", " ", "μs = "}) {
    std::vector<float> expected(whole.size(), -INFINITY);
    for (const TokenId token : engine->tokenizer().tokens_agreeing_with(healing)) expected[token] = whole[token];
    const Output healed = run_recorded(*engine, {.prompt = {{1, 2, 3}}, .max_tokens = 1, .healing = healing});
    EXPECT_EQ(healed.logits.at(0), expected) << healing;
    EXPECT_EQ(healed.tokens.at(0), std::ranges::max_element(expected) - expected.begin());
  }
}

TEST(Decoding, SaysWhyItStopped) {
  const auto engine = load_engine({.model = golden("qwen35")});
  Job job{.prompt = {random_tokens(9, 1)}, .max_tokens = 6};
  const Output whole = run_recorded(*engine, job);
  EXPECT_EQ(whole.outcome.finish, Finish::length);
  EXPECT_EQ(whole.outcome.stats.generated_tokens, 6);

  job.stop_tokens = {whole.tokens[3]};
  const Output ended = run_recorded(*engine, job);
  EXPECT_EQ(ended.outcome.finish, Finish::stop_token);
  EXPECT_EQ(ended.tokens, Tokens(whole.tokens.begin(), std::ranges::find(whole.tokens, whole.tokens[3])));

  job.stop_tokens.clear();
  job.on_token = [](TokenId, float) { return false; };
  EXPECT_EQ(run_recorded(*engine, job).outcome.finish, Finish::stopped);
}

TEST(Decoding, StopsAtTheEndOfTheContextAndRefusesALongerPrompt) {
  const ScratchFolder scratch;
  EditedGguf model(golden("qwen35"));
  model.metadata.set_integer("qwen35.context_length", 64);
  const auto engine = load_engine({.model = model.save(scratch / "short.gguf"), .draft = Draft::mtp});
  EXPECT_EQ(generate(*engine, {random_tokens(58, 1)}, 50).tokens.size(), 6);
  EXPECT_EQ(generate(*engine, {random_tokens(63, 1)}).tokens.size(), 1);
  EXPECT_EQ(generate(*engine, {random_tokens(64, 1)}, 0).outcome.error, "");
  EXPECT_THAT(generate(*engine, {random_tokens(64, 1)}).outcome.error, testing::HasSubstr("shorten the prompt"));
  EXPECT_THAT(generate(*engine, {}).outcome.error, testing::HasSubstr("empty"));
  EXPECT_EQ(generate(*engine, {{-1}}).outcome.finish, Finish::failed);
  EXPECT_EQ(generate(*engine, {{1}}).outcome.finish, Finish::length);
}

TEST(Drafting, ChangesNoBitWhetherDraftsAreAcceptedOrNot) {
  const ScratchFolder scratch;
  EngineOptions options{.model = two_token_model(scratch), .threads = 2};

  for (const Sampling& sampling :
       {Sampling{}, {.temperature = 0.1F, .top_k = 2, .seed = 5}, {.frequency_penalty = 0.01F}}) {
    const Job job{.prompt = {random_tokens(50, 1)}, .max_tokens = 150, .sampling = sampling};
    options.draft = Draft::off;
    const Output plain = run_recorded(*load_engine(options), job);
    EXPECT_EQ(plain.outcome.stats.drafted_tokens, 0);
    for (const Draft draft : {Draft::mtp, Draft::copy, Draft::automatic}) {
      options.draft = draft;
      const Output drafted = run_recorded(*load_engine(options), job);
      EXPECT_TRUE(drafted.tokens == plain.tokens && drafted.logits == plain.logits);
      EXPECT_GT(drafted.outcome.stats.drafted_tokens, drafted.outcome.stats.accepted_tokens);
      if (draft == Draft::automatic) continue;  // Its depth follows the clock.
      EXPECT_GT(drafted.outcome.stats.accepted_tokens, 5);
    }
  }
}

// The usual depth after a while, where each draft is right with chance `acceptance` and costs `cost` plain steps.
std::size_t settled_depth(double acceptance, double cost) {
  DraftDepth depth;
  std::mt19937 random(1);
  std::optional<DraftDepth::Round> previous;
  std::vector<int> chosen(DraftDepth::deepest + 1);
  for (int i = 0; i < 1000; ++i) {
    DraftDepth::Round round{depth.choose(), 0, 0};
    round.seconds = 0.01 * (1 + cost * round.drafted);
    while (round.accepted < round.drafted && random() % 1000 < acceptance * 1000) ++round.accepted;
    depth.record(round, previous);
    previous = round;
    ++chosen[round.drafted];
  }
  return std::ranges::max_element(chosen) - chosen.begin();
}

TEST(Drafting, DepthFollowsAcceptanceAndCost) {
  EXPECT_EQ(settled_depth(0.9, 0.1), DraftDepth::deepest);
  EXPECT_EQ(settled_depth(0.5, 0.25), 1);
  EXPECT_EQ(settled_depth(0.1, 0.3), 0);
  EXPECT_EQ(settled_depth(0.5, 0.9), 0);
}

// Tokens for each plain step's time, over many first jobs of 256 tokens, whose rounds are timed with some noise.
double rate_from_cold(double acceptance, double cost) {
  std::mt19937 random(1);
  double tokens = 0;
  double steps = 0;
  for (int job = 1; job <= 100; ++job) {
    DraftDepth depth;
    for (std::optional<DraftDepth::Round> previous; tokens < 256 * job;) {
      DraftDepth::Round round{depth.choose(), 0, 0};
      steps += 1 + cost * round.drafted;
      round.seconds = (1 + cost * round.drafted) * (90 + random() % 21);
      while (round.accepted < round.drafted && random() % 1000 < acceptance * 1000) ++round.accepted;
      tokens += 1 + round.accepted;
      depth.record(round, previous);
      previous = round;
    }
  }
  return tokens / steps;
}

TEST(Drafting, LosesUnderThreePercentOfTheBestFixedDepth) {
  for (const double acceptance : {0.0, 0.1, 0.3}) {
    for (const double cost : {0.3, 0.45, 0.7}) EXPECT_GT(rate_from_cold(acceptance, cost), 0.97) << acceptance << cost;
  }
  EXPECT_GT(rate_from_cold(0.85, 0.33), 0.97 * (1 + 0.85 + 0.85 * 0.85 + 0.85 * 0.85 * 0.85) / (1 + 3 * 0.33));
}
}  // namespace
}  // namespace engine::test
