// Copy drafts: finding the place, choosing the width, and changing no bit.
#include <cmath>
#include <numeric>

#include "engine/decode/copy_drafter.h"
#include "engine/decode/copy_width.h"
#include "engine/decode/generation.h"
#include "tests/engine/running.h"

namespace engine::test {
namespace {
Tokens counting(TokenId first, std::size_t count) {
  Tokens tokens(count);
  std::iota(tokens.begin(), tokens.end(), first);
  return tokens;
}

Tokens guessed(CopyDrafter drafter, const Tokens& output, std::size_t most) {
  for (const TokenId token : output) drafter.follow(token);
  const std::span<const TokenId> tokens = drafter.guess(most).tokens;
  return {tokens.begin(), tokens.end()};
}

TEST(CopyDrafter, FindsItsPlaceOneTokenAfterAnyEdit) {
  const CopyDrafter drafter({}, counting(0, 2000));
  const Tokens start = counting(0, 100);
  EXPECT_EQ(guessed(drafter, {}, 1000), counting(0, 256));
  EXPECT_EQ(guessed(drafter, start + counting(5000, 9), 3), Tokens{});
  EXPECT_EQ(guessed(drafter, start + counting(5000, 9) + Tokens{100}, 3), counting(101, 3));    // An insertion.
  EXPECT_EQ(guessed(drafter, start + Tokens{5000, 101}, 3), counting(102, 3));                  // A replacement.
  EXPECT_EQ(guessed(drafter, start + Tokens{1500}, 3), counting(1501, 3));                      // A deletion.
  EXPECT_EQ(guessed(drafter, start + counting(5000, 9) + Tokens{5000}, 3), counting(5001, 3));  // Its own words again.
  EXPECT_EQ(guessed(drafter, counting(0, 1998), 9), counting(1998, 2));
  EXPECT_EQ(guessed(drafter, counting(0, 2000), 9), Tokens{});
}

TEST(CopyDrafter, AmongLikePlacesTakesTheNextOne) {
  Tokens text;
  for (TokenId block = 1; block <= 9; ++block) text = text + counting(100 * block, 50) + Tokens{1, 2, 3};
  const Tokens output = Tokens(text.begin(), text.begin() + 4 * 53 + 45) + Tokens{5000, 1, 2, 3};
  EXPECT_EQ(guessed(CopyDrafter({}, text), output, 2), counting(600, 2));
}

TEST(CopyDrafter, ACopyOfThePromptMustEarnItsWidth) {
  const CopyDrafter drafter(counting(0, 2000) + counting(0, 500), {});
  EXPECT_EQ(guessed(drafter, {500}, 256), counting(501, 2));
  EXPECT_EQ(guessed(drafter, counting(500, 300), 1000), counting(800, 256));
}

TEST(CopyDrafter, GrowsWaryWhereEditsAreMany) {
  const auto width_after = [](std::size_t tokens_between_edits) {
    CopyDrafter drafter({}, counting(0, 3000));
    for (TokenId token = 0; token < 2000; ++token)
      drafter.follow(token % tokens_between_edits == 0 && token < 1970 ? 5000 + token : token);
    return CopyWidth().choose(drafter.guess(256).chances).drafts;
  };
  EXPECT_GT(width_after(5000), 128);
  EXPECT_LT(width_after(40), 32);
}

TEST(CopyWidth, FollowsTheMeasuredCost) {
  std::vector<double> chances;
  for (int i = 1; i <= 256; ++i) chances.push_back(std::pow(0.99, i));
  const auto settled = [&](double cost_of_a_row) {
    CopyWidth width;
    for (int round = 0; round < 20; ++round) {
      const std::size_t drafts = width.choose(chances).drafts;
      width.record(drafts, round == 10 ? 1e6 : 1 + cost_of_a_row * drafts);
    }
    return width.choose(chances).drafts;
  };
  EXPECT_THAT(settled(0.3), testing::AllOf(testing::Ge(16), testing::Le(64)));
  EXPECT_GT(settled(0.005), 128);
  EXPECT_EQ(CopyWidth().choose(std::vector{0.1, 0.01}).drafts, 0);
}

// Sampling keeps a random model out of short cycles, so the text can be had only by copying it.
Job long_job() {
  return {.prompt = {random_tokens(40, 1)},
          .priority = Priority::chat,
          .max_tokens = 500,
          .sampling = {.temperature = 1.5, .seed = 3}};
}

Tokens with_three_edits(Tokens tokens) {
  tokens.erase(tokens.begin() + 420, tokens.begin() + 430);
  tokens.insert(tokens.begin() + 350, {7, 8, 9, 10, 11});
  tokens[37] ^= 1;
  return tokens;
}

TEST(CopyDrafts, ChangeNoBitAndSaveMostPasses) {
  for (const char* architecture : {"qwen35moe", "qwen3"}) {
    Job job = long_job();
    const Output plain = run_recorded(*load_engine({.model = golden(architecture), .draft = Draft::off}), job);
    job.likely_output = with_three_edits(plain.tokens);
    for (const Draft draft : {Draft::copy, Draft::automatic}) {
      const auto engine = load_engine({.model = golden(architecture), .draft = draft});
      const Output drafted = run_recorded(*engine, job);
      EXPECT_TRUE(drafted.tokens == plain.tokens && drafted.logits == plain.logits);
      EXPECT_GT(drafted.outcome.stats.accepted_tokens, 400);
      // The last round's rows never entered the recurrent state, and a follow-up still finds them.
      EXPECT_GE(engine->warm_tokens(job.prompt.tokens + drafted.tokens), 40 + 499);
    }
  }
}

TEST(CopyDrafts, AKeyOrACancellationMayComeBetweenAnyTwoSteps) {
  Job job = long_job();
  job.max_tokens = 120;
  const EngineOptions options{.model = golden("qwen35moe"), .draft = Draft::copy};
  const Output plain = run_recorded(*load_engine({.model = options.model, .draft = Draft::off}), job);
  job.likely_output = plain.tokens;
  const Job key{.prompt = {job.prompt.tokens + Tokens(plain.tokens.begin(), plain.tokens.begin() + 30)},
                .max_tokens = 1};
  const Logits key_logits{plain.logits[30]};

  for (const std::size_t abandoned_at : {17, 33, 1000}) {
    const Model loaded(options);
    Runtime runtime(options, loaded, open_device(loaded, options));
    const auto type = [&] {
      Job typed = key;
      Output output;
      record(typed, output);
      Generation generation(runtime, typed);
      while (generation.advance()) {
      }
      generation.conclude();
      return output.logits;
    };
    Job rewrite = job;
    Output output;
    record(rewrite, output);
    Generation generation(runtime, rewrite);
    while (output.tokens.size() < abandoned_at && generation.advance()) ASSERT_TRUE(type() == key_logits);
    generation.conclude();
    EXPECT_TRUE(output.logits == Logits(plain.logits.begin(), plain.logits.begin() + output.logits.size()));
    EXPECT_EQ(output.tokens.size(), std::min<std::size_t>(abandoned_at, 120));
    EXPECT_TRUE(type() == key_logits);
  }
}
}  // namespace
}  // namespace engine::test
