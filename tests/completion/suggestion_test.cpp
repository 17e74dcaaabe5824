// What the user sees after accepting a suggestion, for given words of the model.
#include "completion/suggest/one_shot.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
std::string after_accepting(const std::string& text, const std::string& model_says, Options options = {}) {
  ScriptedEngine engine;
  engine.model.name = "scripted-instruct";
  engine.says(model_says);
  const Marked marked(text);
  options.context_tokens = 2048;
  options.order = options.order.value_or(Order::tail);
  const Suggestion suggestion =
      complete_once(engine, {{}, {"Untitled-1", "python", marked.text}, marked.cursor}, options).suggestion;
  return std::string(*marked.text).replace(suggestion.begin, suggestion.end - suggestion.begin, suggestion.text + "$0");
}

TEST(Suggestion, FinishesAWordWithoutRepeatingIt) {
  EXPECT_EQ(after_accepting("x = cou$0", "nter\n"), "x = counter$0");
  EXPECT_EQ(after_accepting("x = coun$0", "ter\n"), "x = counter$0");
}

TEST(Suggestion, LeavesExactlyOneCloserAfterAutoPair) {
  EXPECT_EQ(after_accepting("total($0)\n", "a, b)\n"), "total(a, b$0)\n");
  EXPECT_EQ(after_accepting("total($0)\n", "a, b\n"), "total(a, b$0)\n");
  EXPECT_EQ(after_accepting("print(area($0))", "width, height))"), "print(area(width, height$0))");
  EXPECT_EQ(after_accepting("total($0)\n", "f(a)\n"), "total(f(a)$0)\n");
  EXPECT_EQ(after_accepting("total($0)\n", "\")\")\n"), "total(\")\"$0)\n");
  EXPECT_EQ(after_accepting("print(\"$0\")\n", "it's (so\")\n"), "print(\"it's (so$0\")\n");
}

TEST(Suggestion, TakesThePlaceOfClosersThatItWritesPast) {
  EXPECT_EQ(after_accepting("total($0)\n", "a) + 1\n"), "total(a) + 1$0\n");
  EXPECT_EQ(after_accepting("f(g($0))\n", "a), b)\n"), "f(g(a), b$0)\n");
  EXPECT_EQ(after_accepting("def f($0):\n", "a) -> int:", {.multiline = Multiline::never}), "def f(a) -> int$0:\n");
  EXPECT_EQ(after_accepting("f($0),\n", "a);\n"), "f(a$0),\n");
}

TEST(Suggestion, StopsWhereTheRestOfTheLineBegins) {
  EXPECT_EQ(after_accepting("f($0) + 1\n", "a, b) + 1\n"), "f(a, b$0) + 1\n");
  EXPECT_EQ(after_accepting("f($0, last)\n", "first, last)\nmore\n"), "f(first$0, last)\n");
  EXPECT_EQ(after_accepting("$0int x;\n", "const "), "const $0int x;\n");
}

TEST(Suggestion, IsIndentedOnceInTheFilesStyle) {
  EXPECT_EQ(after_accepting("if a:\n    $0\n", "    go()\n"), "if a:\n    go()$0\n");
  EXPECT_EQ(after_accepting("if a:\n\tstop()\n\t$0\n", "\tgo()\n"), "if a:\n\tstop()\n\tgo()$0\n");
  EXPECT_EQ(after_accepting("if a:\n\t$0\n", "    go()\n"), "if a:\n\tgo()$0\n");
}

TEST(Suggestion, AddsIndentationThatTheEditorLeftOut) {
  EXPECT_EQ(after_accepting("    if a:\n    $0\n", "    go()\n"), "    if a:\n        go()$0\n");
}

TEST(Suggestion, HoldsNoMarkerAndNothingThatWasTyped) {
  EXPECT_EQ(after_accepting("print($0", "1)<|endoftext|>more"), "print(1)$0");
  EXPECT_EQ(after_accepting("print($0", "1)<|file_sep|>other.py"), "print(1)$0");
  EXPECT_EQ(after_accepting("print($0", "<think>1)"), "print(1)$0");
  EXPECT_EQ(after_accepting("print($0", "1)<|fim_hole|>"), "print(1)$0");
  EXPECT_EQ(after_accepting("print($0", "print(1)\n"), "print(1)$0");
  EXPECT_EQ(after_accepting("f($0", "f(x))\n"), "f(f(x))$0");
}

TEST(Suggestion, HoldsNoFence) {
  EXPECT_EQ(after_accepting("x = $0", "```python\nx = 1\n```\nThis sets x."), "x = 1$0");
  EXPECT_EQ(after_accepting("if a:$0", "\n    go()\n```\n    Prose."), "if a:\n    go()$0");
  EXPECT_EQ(after_accepting("go()$0", "\n```\nProse."), "go()$0");
}

TEST(Suggestion, HoldsNoCarriageReturn) {
  EXPECT_EQ(after_accepting("if a$0", ":\r\n    go()\r\nb\r\n"), "if a:\n    go()$0");
}

TEST(Suggestion, IsCutOnlyBetweenCharacters) {
  EXPECT_EQ(after_accepting("unit = \"μs\" + $0", "\"мс😀\"\n"), "unit = \"μs\" + \"мс😀\"$0");
  EXPECT_EQ(after_accepting("a = '😀$0", "ж😀", {.max_tokens = 5}), "a = '😀ж$0");
}

TEST(Suggestion, FollowsALetterThatTheTokenizerComposes) {
  EXPECT_EQ(after_accepting("cafe\u0301$0", "s = 1\n"), "cafe\u0301s = 1$0");
}

TEST(Suggestion, IsOneLineUnlessItOpensABlock) {
  EXPECT_EQ(after_accepting("x = $0\n", "1\ny = 2\n"), "x = 1$0\n");
  EXPECT_EQ(after_accepting("if $0\n", "a:\n    b()\n\n    c()\nd()\n"), "if a:\n    b()\n\n    c()$0\n");
  EXPECT_EQ(after_accepting("if ($0\n", "a) {\n  b();\n} else {\n  c();\n}\nd();\n"),
            "if (a) {\n  b();\n} else {\n  c();\n}$0\n");
}

TEST(Suggestion, FillsAnEmptyBlock) {
  EXPECT_EQ(after_accepting("def f():\n    $0\nf()\n", "a()\n    b()\ng()\n"), "def f():\n    a()\n    b()$0\nf()\n");
  EXPECT_EQ(after_accepting("f() {\n  $0\n}\n", "a();\n  b();\n}\n"), "f() {\n  a();\n  b();$0\n}\n");
}

TEST(Suggestion, FollowsTheMultilineSetting) {
  EXPECT_EQ(after_accepting("if $0\n", "a:\n    b()\n", {.multiline = Multiline::never}), "if a:$0\n");
  EXPECT_EQ(after_accepting("x = $0\n", "1\ny = 2\n", {.multiline = Multiline::always}), "x = 1\ny = 2$0\n");
}

TEST(Suggestion, DoesNotEchoTheLinesBelow) {
  EXPECT_EQ(after_accepting("if $0\n    c()\n", "a:\n    b()\n    c()\n"), "if a:$0\n    c()\n");
  EXPECT_EQ(after_accepting("a()\n$0\nb()\n", "b()\n"), "a()\n$0\nb()\n");
}

TEST(Suggestion, FromACommandIsOffWhereTheSettingsSay) {
  EXPECT_EQ(after_accepting("x = $0", "1\n", {.disabled_languages = {"python"}}), "x = $0");
}

TEST(Suggestion, InChatOrderEndsAtTheFenceThatThePromptOpened) {
  EXPECT_EQ(after_accepting("x = $0\n", "1\n```\nThis sets x.", {.multiline = Multiline::always, .order = Order::chat}),
            "x = 1$0\n");
  EXPECT_EQ(after_accepting("x = 1\n$0", "```\nNothing = missing\n", {.order = Order::chat}), "x = 1\n$0");
}

TEST(Suggestion, DoesNotLoop) {
  EXPECT_EQ(after_accepting("if $0", "a:\n  b()\n  c()\n  b()\n  c()\n  b()\n"), "if a:\n  b()\n  c()$0");
  std::string loop;
  for (int turn = 0; turn < 50; ++turn) loop += "x + ";
  EXPECT_EQ(after_accepting("y = ($0", loop), "y = (x +$0");
}

TEST(Suggestion, DropsALastLineThatWasCutOff) {
  EXPECT_EQ(after_accepting("if $0", "a:\n  b()\n  something_long()\n", {.max_tokens = 14}), "if a:\n  b()$0");
}
}  // namespace
}  // namespace completion::test
