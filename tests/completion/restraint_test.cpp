// What an automatic request does not get: doubtful text, what was turned down, and a function that nobody began.
#include "completion/suggest/confidence.h"
#include "completion/text.h"
#include "languages/lexer.h"
#include "tests/completion/requests_fixture.h"

namespace completion::test {
namespace {
class Restraint : public Requests {
 protected:
  Restraint() { options.min_confidence = 0.6; }

  // The model is sure of `sure`, and then torn between three endings.
  std::string ghost_before_doubt(const std::string& name, const std::string& text, const std::string& sure,
                                 const std::string& likeliest = "one") {
    editor.reset();
    file = project.root() / name;
    language = "";
    const std::string start = text.substr(0, text.find("$0")) + sure;
    engine->believe({{start + likeliest + "\n", 1.1}, {start + "w\n", 1}, {start + "z\n", 1}});
    return ghost(text);
  }

  std::string ghost_when_sure(const std::string& name, const std::string& text, const std::string& rest,
                              const Request& request = {}) {
    editor.reset();
    file = project.root() / name;
    language = "";
    engine->believe({{text.substr(0, text.find("$0")) + rest, 1}});
    return ask(text, request).suggestion.text;
  }
};

TEST_F(Restraint, EndsBeforeTheTokenThatTakesTheJointProbabilityUnderTheThreshold) {
  // Each choice alone is above the threshold, at 3 in 4.
  engine->believe({{"x = a + c + e\n", 9}, {"x = a + d\n", 3}, {"x = b\n", 4}});
  const Answer answer = ask("x = $0\n");
  EXPECT_EQ(answer.suggestion.text, "a +");
  EXPECT_LT(answer.stats->generated_tokens, std::string_view(" a + c + e").size());
  EXPECT_EQ(ask("x = $0\n", invoked).suggestion.text, "a + c + e");
}

TEST_F(Restraint, ADoubtLateInALineDoesNotPutItsStartAtRisk) {
  engine->believe({{"x = first_argument + one\n", 9}, {"x = first_argument + two\n", 1}});
  EXPECT_EQ(ghost("x = $0\n"), "first_argument +");
  EXPECT_EQ(ghost("x = first_argument +$0\n"), " one");
}

TEST(SureStart, CountsTheTokensThatBeginAlikeAndEndTheWordThere) {
  const engine::Tokenizer tokenizer = golden_tokenizer();
  const auto sure_start = [&](const std::string& token, const std::string& rival) {
    std::vector<float> logits(tokenizer.size(), -100);
    for (const std::string& text : {token, rival}) {
      EXPECT_EQ(tokenizer.encode(text).size(), 1) << text;
      logits[tokenizer.encode(text).front()] = 0;
    }
    return token.substr(0, sure_start_of(tokenizer, tokenizer.encode(token).front(), 0.4, logits, 0.7));
  };
  EXPECT_EQ(sure_start("):", ")"), ")");
  EXPECT_EQ(sure_start(")", "):"), ")");
  EXPECT_EQ(sure_start("):", "("), "");
  EXPECT_EQ(sure_start("de", "def"), "");
}

TEST_F(Restraint, NeverEndsInsideAWordOrAnOperator) {
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "total + price_"), "total +");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "price_"), "");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "self."), "self.");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "цена + сум"), "цена +");
  EXPECT_EQ(ghost_before_doubt("a.py", "if $0\n", "a >", "= b"), "a");
}

TEST_F(Restraint, LeavesNothingOpen) {
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "area(width, "), "area");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "f(a) + g[1][b, "), "f(a) + g[1]");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "a + f\"it is "), "a +");
  EXPECT_EQ(ghost_before_doubt("a.py", "x = $0\n", "\"(\" + "), "\"(\" +");
  EXPECT_EQ(ghost_before_doubt("a.c", "int x = $0\n", "a + '"), "a +");
  EXPECT_EQ(ghost_before_doubt("a.c", "int x = $0\n", "1; /* the "), "1;");
  EXPECT_EQ(ghost_before_doubt("a.c", "if $0\n", "(a) {\n  b();\n  "), "(a)");
  EXPECT_EQ(ghost_before_doubt("a.rs", "let x: $0\n", "Vec<Option<"), "Vec");
  EXPECT_EQ(ghost_before_doubt("a.py", "print($0)\n", "a, b, "), "a, b,");
}

TEST_F(Restraint, KeepsTheSureLinesOfABlock) {
  EXPECT_EQ(ghost_before_doubt("a.py", "if $0\n", "a:\n    b()\n    return "), "a:\n    b()\n    return");
}

TEST_F(Restraint, StreamsNoLineThatItMightTakeBack) {
  file = project.root() / "a.c";
  language = "c";
  engine->believe({{"if (a) {\n  b();\n  c();\n}\n", 1}, {"if (a) {\n  b();\n  d();\n}\n", 1}});
  const auto replies = start("if $0\n");
  EXPECT_EQ(replies->answer().suggestion.text, "(a)");
  for (const std::string& partial : replies->partials()) EXPECT_EQ(partial, "(a)");
}

TEST_F(Restraint, WhereverTheDoubtBeginsTheSuggestionIsWholeWordsAndBalanced) {
  const std::vector<std::pair<std::string, std::string>> samples{
      {"a.py", "rows = [f\"{name}: {size(x, y)}\" for name in names if name != 'a)']"},
      {"a.c", "if (count > 0 && items[count - 1] == '}') {\n  puts(\"done (all)\"); /* last */\n}"},
      {"a.ts", "const text = `${first(a)} and ${b[0]}` + list.map((item) => {\n  return item.name;\n});"},
      {"a.rs", "let names: Vec<String> = items.iter().map(|item| format!(\"{}\", item)).collect();"}};
  for (const auto& [name, code] : samples) {
    for (std::size_t doubt = 1; doubt < code.size(); ++doubt) {
      const std::string shown = ghost_before_doubt(name, "$0\n", code.substr(0, doubt), code.substr(doubt));
      SCOPED_TRACE(code.substr(0, doubt) + " gave " + shown);
      ASSERT_TRUE(code.starts_with(shown));
      EXPECT_FALSE(!shown.empty() && is_word_byte(shown.back()) && is_word_byte(code[shown.size()]));
      const std::string mask = languages::code_mask(languages::identify("", name), shown + "\n");
      EXPECT_THAT(languages::Brackets(mask, 0).open_at(mask.size()), testing::IsEmpty());
      EXPECT_EQ(std::ranges::count(mask, languages::string_start), std::ranges::count(mask, languages::string_end));
    }
  }
}

TEST_F(Restraint, TheRestIsWrittenAheadWithoutAPause) {
  engine->believe({{"x = a + c + e\n", 9}, {"x = a + d\n", 3}, {"x = b\n", 4}});
  EXPECT_EQ(ghost("x = $0\n"), "a +");
  wait_for([&] { return engine->jobs == 2; });
  const Answer next = ask("x = a +$0\n");
  EXPECT_EQ(next.suggestion.text, " c + e");
  EXPECT_EQ(next.stats->computed_tokens, 0);
}

TEST_F(Restraint, WhatWasTypedAwayFromIsNotOfferedAfterABackspace) {
  engine->believe({{"x = counter + 1\n", 1}});
  EXPECT_EQ(ghost("x = $0\n"), "counter + 1");
  EXPECT_EQ(ghost("x = d$0\n"), "");
  EXPECT_EQ(ghost("x = $0\n"), "");
  // It was a slip after all.
  EXPECT_EQ(ghost("x = c$0\n"), "ounter + 1");
}

TEST_F(Restraint, ABlankTurnsDownNothingButDoesNotUndoADismissal) {
  engine->believe({{"x =counter\n", 1}, {"x = counter\n", 1e-3}, {"x =  counter\n", 1e-6}});
  EXPECT_EQ(ghost("x =$0\n"), "counter");
  EXPECT_EQ(ghost("x = $0\n"), "counter");
  editor->completer.dismiss();
  EXPECT_EQ(ghost("x =  $0\n"), "");
}

TEST_F(Restraint, WhatWasDismissedComesBackOnlyOnRequest) {
  engine->believe({{"x = counter + 1\n", 9}, {"x = cost\n", 1}});
  EXPECT_EQ(ghost("x = $0\n"), "counter + 1");
  editor->completer.dismiss();
  EXPECT_EQ(ghost("x = $0\n"), "");
  EXPECT_EQ(ghost("x = co$0\n"), "");
  EXPECT_EQ(ghost("x = cos$0\n"), "t");
  EXPECT_EQ(ask("x = co$0\n", invoked).suggestion.text, "unter + 1");
}

TEST_F(Restraint, NoNewFunctionFollowsAFinishedOne) {
  const std::vector<std::array<std::string, 3>> cases{
      {"a.py", "def f():\n    return 1$0\n", "\n\ndef g():\n    return 2\n"},
      {"a.py", "class A:\n    def f(self):\n        return 1$0\n", "\n\n    def g(self):\n        return 2\n"},
      {"a.go", "func f() int {\n\treturn 1\n}$0\n", "\n\nfunc g() int {\n\treturn 2\n}\n"},
      {"a.cpp", "int f(int a,\n      int b)\n{\n  return 1;\n}$0\n", "\n\nint g() { return 2; }\n"},
      {"a.java", "class A {\n  void f() {\n    h();\n  }$0\n}\n", "\n\n  void g() {\n    h();\n  }\n"},
      {"a.ts", "const f = () => {\n  h();\n};$0\n", "\n\nconst g = () => {\n  h();\n};\n"},
      {"a.rb", "def f\n  1\nend$0\n", "\n\ndef g\n  2\nend\n"}};
  for (const auto& [name, text, rest] : cases) {
    EXPECT_EQ(ghost_when_sure(name, text, rest), "") << text;
    EXPECT_NE(ghost_when_sure(name, text, rest, invoked), "") << text;
  }
}

TEST_F(Restraint, AFunctionStillGoesOnAndANewOneIsFinishedOnceBegun) {
  EXPECT_EQ(ghost_when_sure("a.py", "def f():\n    a = 1$0\n", "\n    return a\n"), "\n    return a");
  EXPECT_EQ(ghost_when_sure("a.go", "func f() {\n\tif a {\n\t\tb()\n\t}$0\n}\n", "\n\tc()\n"), "\n\tc()");
  EXPECT_EQ(ghost_when_sure("a.py", "def f():\n    return 1\n\n\ndef $0\n", "g():\n    pass\n"), "g():\n    pass");
}
}  // namespace
}  // namespace completion::test
