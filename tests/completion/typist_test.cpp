// The simulated typist's keys, counted by hand, and the bodies that it is given.
#include "completion/quality/typing_benchmark.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using quality::Habit;

// `offers` gives the suggestion after each typed start of the body.
quality::Tally typed_with(const std::map<std::string, std::string>& offers, Habit habit = Habit::by_line) {
  const quality::Body body{"a.py", "a.py", "def f():\n    ", "total = add(a)\n    return total", "\n"};
  return quality::Tally(quality::retype(body, habit, [&](const std::string& text, std::size_t cursor) {
    const auto found = offers.find(text.substr(body.before.size(), cursor - body.before.size()));
    return Suggestion{cursor, cursor, found == offers.end() ? "" : found->second};
  }));
}

TEST(Typist, WithoutHelpPressesAKeyForAllButIndentation) {
  const quality::Tally tally = typed_with({});
  EXPECT_EQ(tally.keys, 27);
  EXPECT_EQ(tally.written, 27);
  EXPECT_EQ(tally.shown, 0);
}

TEST(Typist, TakesAllOrElseRightLinesOrWords) {
  EXPECT_EQ(typed_with({{"", "total = add(a)\n    return total"}}).keys, 1);
  const std::map<std::string, std::string> nearly{{"", "total = add(a)\n    return sum"}};
  const quality::Tally by_line = typed_with(nearly);
  EXPECT_EQ(by_line.keys, 1 + 13);
  EXPECT_EQ(by_line.wrong, 11);
  EXPECT_EQ(by_line.wholly_right, 0);
  const quality::Tally by_word = typed_with(nearly, Habit::by_word);
  EXPECT_EQ(by_word.keys, 2 + 6);
  EXPECT_EQ(by_word.wrong, 4);
}

TEST(Typist, WithPairedBracketsHasTheClosersAhead) {
  std::vector<std::string> texts;
  const quality::Body body{"a.py", "a.py", "", "f(\"a\")", "\n"};
  const auto looks = quality::retype(body, Habit::auto_paired, [&](std::string text, std::size_t cursor) {
    texts.push_back(text.insert(cursor, "$0"));
    return Suggestion{cursor, cursor, ""};
  });
  EXPECT_THAT(texts, testing::ElementsAre("$0\n", "f$0\n", "f(\"$0\")\n", "f(\"a$0\")\n"));
  EXPECT_EQ(looks.size(), 4);
}

TEST(Typist, NoPromptHoldsTheBodyBeforeItIsTyped) {
  const Project project;
  project.write("a.py", "def f(x):\n    \"\"\"Doc.\"\"\"\n    hidden = x\n    hidden += 1\n    return hidden\n");
  project.write("b.py", "from a import f\n\n\ndef g():\n    # Why.\n    y = f(1)\n    return y\n");
  const std::vector<quality::Body> bodies = quality::choose_bodies({.folders = {project.root()}}, 5, 0);
  ASSERT_EQ(bodies.size(), 1);
  EXPECT_EQ(bodies[0].text, "hidden = x\n    hidden += 1\n    return hidden");

  const auto engine = std::make_shared<ScriptedEngine>();
  const std::vector<quality::TypingRun> runs{{project.options()}};
  EXPECT_EQ(quality::type_body(engine, project.root(), bodies[0], runs).size(), 1);
  const std::vector<ScriptedEngine::Seen> seen = engine->take_seen();
  ASSERT_FALSE(seen.empty());
  for (const ScriptedEngine::Seen& job : seen) EXPECT_THAT(job.text, testing::Not(testing::HasSubstr("return hidden")));
}

TEST(Typist, TheIntervalOfARatioHoldsItAndNarrowsWithMoreSamples) {
  std::vector<quality::Ratio> samples{{1, 4}, {3, 4}, {0, 2}, {6, 10}};
  const quality::Estimate few = quality::pooled_ratio(samples);
  for (std::size_t index = 0; index < 60; ++index) samples.push_back(samples[index]);
  const quality::Estimate many = quality::pooled_ratio(samples);
  EXPECT_EQ(few.value, 0.5);
  EXPECT_EQ(many.value, 0.5);
  EXPECT_TRUE(few.low < many.low && many.low < 0.5 && 0.5 < many.high && many.high < few.high);
}
}  // namespace
}  // namespace completion::test
