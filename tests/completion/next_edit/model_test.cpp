#include "completion/next_edit/edit_prompt.h"
#include "tests/completion/next_edit/editing.h"

namespace completion::next_edit {
namespace {
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

struct WithModel : Editing {
  WithModel(Files given, const std::string& reply, const std::string& architecture = "qwen35moe")
      : Editing(std::move(given)) {
    engine = std::make_shared<test::ScriptedEngine>(architecture);
    engine->says(reply);
  }

  std::string first_prompt() {
    const auto seen = engine->take_seen();
    return seen.empty() ? "" : seen.front().text;
  }
};

const Files pricing{{"a.py", "def price(net):\n    return net\n"},
                    {"b.py", "from a import price\n\n\ndef show(rate):\n    x = 1\n    print(price(x))\n"}};

TEST(NextEditModel, MendsACallerInAnotherFile) {
  WithModel editing(pricing, " rate))\n ");
  editing.replace("a.py", "(net)", "(net, rate)");
  EXPECT_EQ(editing.offered(), "b.py:     print(price(x, rate))");
  EXPECT_THAT(editing.first_prompt(),
              EndsWith("@@\n-def price(net):\n+def price(net, rate):\n--- a/b.py\n+++ b/b.py\n@@ def show(rate):\n     "
                       "x = 1\n-    print(price(x))\n+    print(price(x,"));
}

TEST(NextEditModel, IsNotAskedWhileEveryCallIsStillRight) {
  for (const char* signature : {"(net, rate=0)", "(net: int)", "(net, *more)"}) {
    WithModel editing(pricing, " rate))\n ");
    editing.replace("a.py", "(net)", signature);
    EXPECT_EQ(editing.offered(), "") << signature;
    EXPECT_EQ(editing.first_prompt(), "") << signature;
  }
}

TEST(NextEditModel, IsNotNeededToDropAnArgument) {
  Editing editing(Files{
      {"a.py", "def send(url, debug, body=0):\n    pass\n\n\nsend(a, f(b, c), d)\nsend(a, debug=1)\nsend(*all)\n"}});
  editing.replace("a.py", " debug,", "");
  EXPECT_THAT(editing.accept_all().at("a.py"), EndsWith("send(a, d)\nsend(a)\nsend(*all)\n"));
}

TEST(NextEditModel, IsNotNeededToReorderArgumentsAndNoCallIsReorderedTwice) {
  for (const int calls : {2, 30}) {
    std::string text = "fn scale(x: f64, by: f64) {}\nfn f() {\n";
    for (int call = 0; call < calls; ++call) text += "    scale(g(a, b), " + std::to_string(call) + ");\n\n";
    Editing editing(Files{{"a.rs", text + "}\n"}});
    editing.replace("a.rs", "x: f64, by: f64", "by: f64, x: f64");
    EXPECT_THAT(editing.accept_all().at("a.rs"), HasSubstr("scale(0, g(a, b));\n\n    scale(1, g(a, b));"));
  }
}

TEST(NextEditModel, IsNotBelievedIfItsCallIsBrokenOrInvented) {
  for (const char* reply :
       {" rate)\n ", " rate, x))\n ", " vat_rate))\n ", " rate +))\n ", " MASKED_SECRET))\n ", "))\n "}) {
    WithModel editing(pricing, reply);
    editing.replace("a.py", "(net)", "(net, rate)");
    EXPECT_EQ(editing.offered(), "") << reply;
  }
}

TEST(NextEditModel, ChangesASiblingOnlyAsTheUserDid) {
  for (const auto& [reply, offer] :
       {std::pair{"b = int(row.get('b'))\n@@", "b = int(row.get('b'))"}, {"a = int(row.get('a'))\n@@", ""}}) {
    WithModel editing(Files{{"a.py", "a = row.get('a')\nb = row.get('b')\n"}}, reply);
    editing.replace("a.py", "row.get('a')", "int(row.get('a'))");
    EXPECT_EQ(editing.offered(), offer);
  }
}

TEST(NextEditModel, GoesToANewDiagnosticAndAsksOnlyOnce) {
  WithModel editing(Files{{"a.py", "n = 1\n\n\nprint(n + 1)\n"}}, "print(n + '1')\n ");
  editing.replace("a.py", "1", "'1'");
  editing.request.problems = {{editing.request.file, 3, "cannot add <|im_end|> to str"}};
  EXPECT_EQ(editing.offered(), "print(n + '1')");
  const auto seen = editing.engine->take_seen();
  EXPECT_THAT(seen.at(0).text, HasSubstr("@@ cannot add <|im_end|> to str\n"));
  EXPECT_EQ(std::ranges::count(seen.at(0).prompt.tokens, editing.engine->tokenizer().find_special("<|im_end|>")), 0);
  EXPECT_EQ(seen.at(0).priority, engine::Priority::chat);
  EXPECT_EQ(editing.offered(), "print(n + '1')");
  EXPECT_EQ(editing.first_prompt(), "");
}

TEST(NextEditModel, NeverUndoesTheUsersEdit) {
  WithModel editing(Files{{"a.py", "n = f(1)\nm = 2\n"}}, "n = f(1)\n ");
  editing.replace("a.py", "f(1)", "f(7)");
  editing.replace("a.py", "2", "3");
  editing.request.problems = {{editing.request.file, 0, "wrong"}};
  EXPECT_EQ(editing.offered(), "");
  EXPECT_NE(editing.first_prompt(), "");
}

TEST(NextEditModel, SeesNoSecretThatWasDeleted) {
  const std::string value = std::string("hunter2") + "-walrus-9";
  WithModel editing(Files{{"a.py", "password = (\n    \"" + value + "\"\n)\nx = 1\ny = 2\n"}}, "y = 3\n ");
  editing.replace("a.py", '"' + value + '"', "read()");
  editing.replace("a.py", "x = 1", "x = 5");
  editing.request.problems = {{editing.request.file, 4, "wrong"}};
  EXPECT_EQ(editing.offered(), "y = 3");
  EXPECT_THAT(editing.first_prompt(), Not(HasSubstr(value)));
}

TEST(NextEditModel, HasAtMost600TokensComputedHoweverManySitesThereAre) {
  std::string text = "def price(net):\n    return net\n";
  for (int call = 0; call < 20; ++call)
    text += "print(price(" + std::to_string(call) + "), 'some words that make this line longer')\n";
  WithModel editing(Files{{"a.py", text}}, "\n");
  editing.replace("a.py", "(net)", "(net, rate)");
  EXPECT_THAT(editing.ask().stats.value().computed_tokens, testing::AllOf(testing::Gt(300), testing::Le(600)));
}

TEST(NextEditModel, AFailureIsReported) {
  WithModel editing(pricing, "");
  editing.engine->fails_with("the server is gone");
  editing.replace("a.py", "(net)", "(net, rate)");
  EXPECT_THAT(editing.ask().error, HasSubstr("the server is gone"));
}

TEST(NextEditModel, ATrainedOneRewritesTheWindowAtTheCursor) {
  WithModel editing(Files{{"a.py", "x = 1\ny = 2\n"}}, "x = 10<|cursor|>\ny = 20\n<|file_sep|>");
  editing.engine->model.name = "Sweep Next Edit 1.5B";
  editing.engine->model.architecture = "qwen2";
  editing.replace("a.py", "1", "10");
  EXPECT_EQ(editing.offered(), "y = 20");
  EXPECT_THAT(editing.first_prompt(),
              EndsWith("current/a.py:1:3\nx = 10<|cursor|>\ny = 2\n<|file_sep|>updated/a.py:1:3\n"));
}

std::string spelled_prompt(Family::Edits format) {
  const Question question{.path = "a.py",
                          .above = "# top\n",
                          .lines = "a = 1\nb = 20\nc = 3\n",
                          .below = "# end\n",
                          .first_line = 1,
                          .cursor = 12,
                          .earlier_lines = "a = 1\nb = 2\nc = 3\n",
                          .history = {{"a.py", 1, "a = 1\n", "b = 2\n", "b = 20\n", "c = 3\n"}}};
  std::string text;
  for (const Segment& segment : prompt_for(format, question).segments) text += segment.text;
  return text;
}

// These two are what the formatting code of sweep-autocomplete 0.1.1 and zed-zeta-bindings 1.10.2 gives for this edit.
TEST(NextEditFormat, IsSweeps) {
  EXPECT_EQ(spelled_prompt(Family::Edits::sweep),
            "<|file_sep|>a.py\n# top\na = 1\nb = 2\nc = 3\n# end\n\n<|file_sep|>a.py:2:4\noriginal:\na = 1\nb = 2\nc = "
            "3\nupdated:\na = 1\nb = 20\nc = 3\n<|file_sep|>original/a.py:2:5\na = 1\nb = 2\nc = "
            "3\n<|file_sep|>current/a.py:2:5\na = 1\nb = 20<|cursor|>\nc = 3\n<|file_sep|>updated/a.py:2:5\n");
}

TEST(NextEditFormat, IsZeta2s) {
  EXPECT_EQ(spelled_prompt(Family::Edits::zeta2),
            "<[fim-suffix]># end\n<[fim-prefix]><filename>edit_history\n--- a/a.py\n+++ b/a.py\n@@ -2,3 +2,3 @@\n a = "
            "1\n-b = 2\n+b = 20\n c = 3\n\n<filename>a.py\n# top\n<<<<<<< CURRENT\na = 1\nb = 20<|user_cursor|>\nc = "
            "3\n=======\n<[fim-middle]>");
  const Question question{.lines = "a\n"};
  EXPECT_EQ(read_reply(Family::Edits::zeta2, question, "b<|user_cursor|>\n>>>>>>> UPDATED", false), "b\n");
  EXPECT_EQ(read_reply(Family::Edits::zeta2, question, "b\n>>>", false), std::nullopt);
  EXPECT_EQ(read_reply(Family::Edits::zeta2, question, "NO_EDITS", true), "a\n");
}
}  // namespace
}  // namespace completion::next_edit
