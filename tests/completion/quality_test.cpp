// The quality benchmark's statistics and bookkeeping.
#include <cmath>

#include "completion/quality/benchmark.h"
#include "completion/quality/estimate.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
// Newcombe (1998), "Two-sided confidence intervals for the single proportion", has 81 of 263 as its first example.
TEST(Estimate, OfAShareIsWilsons) {
  const quality::Estimate share = quality::share_of(81, 263);
  EXPECT_NEAR(share.low, 0.2553, 1e-4);
  EXPECT_NEAR(share.high, 0.3662, 1e-4);
}

// Student's sleep data, as R's `t.test(paired = TRUE)` reports them.
TEST(Estimate, OfAPairedDifferenceIsStudents) {
  const std::vector first{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
  const std::vector second{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
  const quality::Estimate difference = quality::paired_difference(first, second);
  EXPECT_NEAR(difference.value, 1.58, 1e-9);
  EXPECT_NEAR(difference.low, 0.7001142, 1e-6);
  EXPECT_NEAR(difference.high, 2.4598858, 1e-6);
}

TEST(Quality, FindsTheDefinitionAndScoresALineThatNoPromptShows) {
  const std::string hidden = "total = with_tax(amount, 20)";
  const Project project;
  project.write("tax.py", "def with_tax(amount, rate):\n    return amount * rate\n");
  project.write("main.py", "from tax import with_tax\n\n\ndef bill(amount):\n    " + hidden + "\n    return total\n");
  ScriptedEngine engine;
  engine.says(hidden + "\n");
  quality::Benchmark benchmark(engine, project.root(), project.options(), 10, 0);
  const auto quietly = [](std::size_t, std::size_t) {};

  const quality::Recall recall = benchmark.recall(std::vector<std::size_t>{2048}, 10, quietly).front();
  EXPECT_EQ(recall.holes, 1);
  EXPECT_EQ(recall.ours, 1);

  // The scripted engine finds every token equally likely.
  const auto tokens = static_cast<double>(engine.tokenizer().encode("    " + hidden).size());
  const double expected = -tokens * std::log(static_cast<double>(engine.tokenizer().size()));
  const std::vector<quality::Scores> kinds = benchmark.score(2048, 10, quietly);
  EXPECT_EQ(kinds.size(), 4);
  for (const quality::Scores& kind : kinds) {
    EXPECT_THAT(kind.exact_match, testing::ElementsAre(1.0));
    EXPECT_THAT(kind.log_likelihood, testing::ElementsAre(testing::DoubleNear(expected, 1e-3)));
  }
  for (const auto& job : engine.take_seen()) {
    EXPECT_EQ(job.text.find(hidden) == std::string::npos, job.max_tokens > 0);
  }
}

TEST(Quality, RefusesARepositoryWithNothingToHide) {
  const Project project;
  project.write("main.py", "x = 1\n");
  ScriptedEngine engine;
  EXPECT_THAT([&] { quality::Benchmark(engine, project.root(), project.options(), 10, 0); },
              engine::test::is_refused("--root"));
}
}  // namespace
}  // namespace completion::test
