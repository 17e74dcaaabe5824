// What each kind of event costs, and that every request is answered once.
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using engine::Priority;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Typing : public testing::Test {
 protected:
  void SetUp() override {
    project.write_modules(30);
    editor.emplace(project, engine, project.options());
    editor->pause();
    editor->ask("main.py", at(300, ""));
    editor->pause();
    engine->hold(Priority::background);  // From here on the user never pauses.
  }

  // A file of 600 lines, with a new line being typed before this one.
  static std::string at(int line, const std::string& typed, const std::string& paired = "") {
    return numbered_lines("a", 0, line) + typed + "$0" + paired + "\n" + numbered_lines("a", line, 600);
  }
  std::size_t cost(const std::string& text, const std::string& name = "main.py") {
    const engine::Stats stats = editor->ask(name, text).stats.value();
    EXPECT_GE(stats.prompt_tokens, 8192 * 8 / 10);
    EXPECT_LE(stats.prompt_tokens, 8192);
    return stats.computed_tokens;
  }
  std::string prompt() const { return engine->last_request().text; }

  Project project;
  std::shared_ptr<ScriptedEngine> engine = std::make_shared<ScriptedEngine>();
  std::optional<Editor> editor;
};

TEST_F(Typing, KeysBackspacesAndAutoPairsCostAFewTokens) {
  for (const char* typed : {"t", "to", "tot", "tota", "total", "tota", "tot"}) EXPECT_LE(cost(at(300, typed)), 2);
  EXPECT_LE(cost(at(300, "tot(", ")")), 2);
  EXPECT_LE(cost(at(300, "tot([", "])")), 2);
  EXPECT_THAT(prompt(), HasSubstr("<|fim_suffix|>\na300 = 6\n"));
  EXPECT_THAT(prompt(), EndsWith("tot(["));
}

TEST_F(Typing, NewLinesAndNewBlocksExtendTheTail) {
  EXPECT_LE(cost(at(300, "f() {", "}")), 6);
  EXPECT_LE(cost(at(300, "f() {\n  ", "\n}")), 4);
  EXPECT_LE(cost(at(300, "f() {\n  g();\n}\n")), 10);
}

TEST_F(Typing, BackspacingIntoTheLineAboveOnlyShortensTheTail) {
  EXPECT_LE(cost(numbered_lines("a", 0, 299) + "a299 =$0\n" + numbered_lines("a", 300, 600)), 8);
}

TEST_F(Typing, AJumpIsAnsweredFromASmallFrameAndWidenedWhileIdle) {
  EXPECT_LE(cost(at(100, "")), 600);
  EXPECT_THAT(prompt(), HasSubstr("<|fim_prefix|>a76 = "));
  EXPECT_THAT(prompt(), HasSubstr("a107 = 2\n<|fim_middle|>"));
  engine->release();
  editor->pause();
  EXPECT_LE(cost(at(100, "x")), 2);
  EXPECT_THAT(prompt(), HasSubstr("\na50 = 1\n"));
}

TEST_F(Typing, AWiderChainIsNotUsedUntilItIsWarmAndCatchesUpWithTheTyping) {
  cost(at(100, ""));
  wait_for([&] { return engine->held() > 0; });
  EXPECT_LE(cost(at(100, "something")), 10);
  EXPECT_THAT(prompt(), Not(HasSubstr("\na50 = 1\n")));
  engine->release();
  editor->pause();
  EXPECT_LE(cost(at(100, "something_")), 2);
  EXPECT_THAT(prompt(), HasSubstr("\na50 = 1\n"));
}

TEST_F(Typing, ReturningToAPlaceJustLeftIsNearlyFreeEvenAfterAnEditAbove) {
  EXPECT_LE(cost(numbered_lines("b", 0, 99) + "$0", "other.py"), 800);
  EXPECT_LT(cost(at(300, "")), 32);
  cost(at(20, "new"));
  EXPECT_LT(cost("import os\n" + at(300, "")), 32);
}

TEST_F(Typing, AnEditInsideTheFrameIsNeverHidden) {
  std::string text = at(300, "");
  cost(text.replace(text.find("a290"), 4, "new_"));
  EXPECT_THAT(prompt(), HasSubstr("\nnew_ = "));
  cost(text.replace(text.find("a303"), 4, "old_"));
  EXPECT_THAT(prompt(), HasSubstr("\nold_ = "));
}

TEST_F(Typing, ALongTailIsFoldedIntoThePrefixWhileIdle) {
  engine->release();
  for (int lines = 1; lines < 80; ++lines) {
    EXPECT_LE(cost(at(300, numbered_lines("new", 0, lines))), 24);
    editor->pause();
  }
}

TEST_F(Typing, ALargePasteCostsOnlyASmallFrame) { EXPECT_LE(cost(at(300, numbered_lines("new", 0, 2000))), 600); }

TEST_F(Typing, InPsmOrderAKeyRecomputesTheSuffixButNotThePrefix) {
  engine->release();
  Options options = project.options();
  options.order = Order::psm;
  editor->completer.set_options(options);
  editor->ask("main.py", at(300, ""));
  editor->pause();
  const std::size_t key = cost(at(300, "xy"));
  EXPECT_GT(key, 100);
  EXPECT_LT(key, 300);
}

TEST_F(Typing, FasterThanTheModelStopsOldWorkAndAnswersEveryRequest) {
  engine->hold(Priority::typing);
  engine->says("unter\n");
  auto first = editor->start_request("main.py", at(300, "c"));
  auto second = editor->start_request("main.py", at(300, "co"));
  EXPECT_EQ(first.get().kind, Answer::Kind::cancelled);
  wait_for([&] { return engine->held() == 2; });
  engine->take_seen();
  engine->release();
  EXPECT_EQ(second.get().suggestion.text, "unter");
  EXPECT_THAT(engine->take_seen().at(0).text, EndsWith("\nco"));
}

TEST_F(Typing, ARequestCanBeCancelledOrOutliveTheCompleter) {
  engine->hold(Priority::typing);
  const std::stop_source stop;
  auto cancelled = editor->start_request("main.py", at(300, "a"), stop.get_token());
  wait_for([&] { return engine->held() == 1; });
  stop.request_stop();
  engine->release();
  EXPECT_EQ(cancelled.get().kind, Answer::Kind::cancelled);

  engine->hold(Priority::typing);
  auto pending = editor->start_request("main.py", at(300, "ab"));
  editor.reset();
  EXPECT_EQ(pending.get().kind, Answer::Kind::cancelled);
  engine->release();
}

TEST_F(Typing, ABadRequestOrAFailedJobGetsAnError) {
  const auto error_at = [&](const std::string& name, std::size_t offset) {
    std::promise<Answer> reply;
    editor->completer.suggest({{project.root() / name, offset}}, {},
                              [&](Answer answer) { reply.set_value(std::move(answer)); });
    return reply.get_future().get().error;
  };
  EXPECT_THAT(error_at("closed.py", 0), HasSubstr("is not open"));
  EXPECT_THAT(error_at("main.py", 1'000'000), HasSubstr("past the end"));
  engine->fails_with("out of memory");
  EXPECT_EQ(error_at("main.py", 0), "out of memory");
}
}  // namespace
}  // namespace completion::test
