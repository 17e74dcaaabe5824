// What a request gets: from memory, ahead of time, line by line, as choices, or not at all.
#include "tests/completion/requests_fixture.h"

namespace completion::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Requests, TypingAlongOrAcceptingAPartNeedsNoModel) {
  engine->believe({{"x = counter(a, b) + 1\n", 1}, {"x = cow\n", 0.1}});
  EXPECT_EQ(ghost("x = cou$0\n"), "nter(a, b) + 1");
  EXPECT_EQ(from_memory("x = coun$0\n"), "ter(a, b) + 1");
  EXPECT_EQ(from_memory("x = counter$0\n"), "(a, b) + 1");
  EXPECT_EQ(from_memory("x = counter($0)\n"), "a, b) + 1");
  EXPECT_EQ(ask("x = counter(a$0)\n").suggestion, (Suggestion{13, 14, ", b) + 1"}));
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
  EXPECT_EQ(replies->answer().suggestion, (Suggestion{6, 8, "a):"}));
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
  editor->completer.describe_prompt({}, [&](const auto&) { taken.set_value(); });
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

TEST_F(Requests, TextThatCouldNotBeShownIsTheDraftForTheNextKey) {
  options.min_confidence = 0.6;
  engine->believe({{"x = [width, height, a]\n", 1}, {"x = [width, height, b]\n", 1}, {"x = (other)\n", 0.1}});
  EXPECT_EQ(ghost("x = $0"), "");
  EXPECT_EQ(engine->take_likely_output(), "");
  ask("x = [w$0");
  EXPECT_EQ(engine->take_likely_output(), "width, height, ");
  ask("x = (o$0");
  EXPECT_EQ(engine->take_likely_output(), "");
}

TEST_F(Requests, ASuggestionGoesOnFromTheSelectedItem) {
  engine->believe({{"f(count)\n", 9}, {"f(colour.red) + 1\n", 1}});
  EXPECT_EQ(ask("f(cl$0)\n", {.selected = support::Edit{2, 4, "colour"}}).suggestion,
            (Suggestion{2, 5, "colour.red) + 1"}));
  EXPECT_EQ(from_memory("f(colour$0)\n"), ".red) + 1");
  EXPECT_EQ(ask("f(cl$0)\n", {.selected = support::Edit{2, 4, "close"}}).suggestion, (Suggestion{4, 4, ""}));
  EXPECT_THAT(ask("f(cl$0)\n", {.selected = support::Edit{2, 99, "close"}}).error, HasSubstr("outside"));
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
  editor->completer.workspace().open({project.root() / ".env", "", std::make_shared<const std::string>("A=secret\n")});
  EXPECT_THAT(describe(project.root() / ".env").error, HasSubstr("enters no prompt"));
  engine->write_up_to("");
  EXPECT_THAT(replies->answer().suggestion.text, HasSubstr("d()"));
}
}  // namespace
}  // namespace completion::test
