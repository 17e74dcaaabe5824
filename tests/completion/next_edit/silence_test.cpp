#include "tests/completion/next_edit/editing.h"

namespace completion::next_edit {
namespace {
constexpr const char* counting =
    "def f(count):\n    g(count)\n    g(count)\n    h(count)\n    i(count)\n    j(count)\n";

struct NextEditSilence : testing::Test {
  NextEditSilence() { editing.replace("a.py", "count", "total"); }

  Editing editing{Files{{"a.py", counting}, {"b.py", "x = 1\n"}}};
};

TEST_F(NextEditSilence, InAnUneditedBuffer) {
  editing.open("b.py");
  EXPECT_EQ(editing.offered(), "");
}

TEST_F(NextEditSilence, AfterAnUndo) {
  const std::string renamed = editing.files["a.py"];
  editing.accept(*editing.ask().offer);
  editing.set("a.py", renamed);
  EXPECT_EQ(editing.offered(), "");
  // What was undone does not come back, but the rest of the rename does.
  editing.set("a.py", renamed + "#");
  editing.request.offset = 0;
  EXPECT_EQ(editing.ask().offer.value().first_line, 2);
}

TEST_F(NextEditSilence, AfterAPaste) {
  editing.set("a.py", editing.files["a.py"] + "a = json.loads(b)\nc = 2\n");
  EXPECT_EQ(editing.offered(), "");
}

TEST_F(NextEditSilence, NotAfterASuggestionOfSeveralLines) {
  editing.accept_all();
  editing.workspace->expect_suggestion("a = json.loads(b)\nc = 2\nd = 3");
  editing.set("a.py", editing.files["a.py"] + "a = json.loads(b)\nc = 2\nd = 3\n");
  EXPECT_EQ(editing.offered(), "import json\n\ndef f(total):");
}

TEST_F(NextEditSilence, AfterAFormatter) {
  editing.replace("a.py", "h(count)\n    i(count)", "h( count )\n    i(\n        count,\n    )");
  EXPECT_EQ(editing.offered(), "");
}

TEST_F(NextEditSilence, AboutARejectedEditWhereverItMoves) {
  editing.editor.reject(editing.ask().offer->id);
  editing.set("a.py", "#\n" + editing.files["a.py"]);
  EXPECT_EQ(editing.accept_all().at("a.py"),
            "#\ndef f(total):\n    g(count)\n    g(total)\n    h(total)\n    i(total)\n    j(total)\n");
}

TEST_F(NextEditSilence, AboutARenameThatWasRejectedThreeTimes) {
  for (int time = 0; time < 3; ++time) editing.editor.reject(editing.ask().offer.value().id);
  EXPECT_EQ(editing.offered(), "");
}

TEST_F(NextEditSilence, AboutAnOfferThatIsIgnoredAgainAndAgain) {
  std::vector<std::string> offers;
  for (const char* name : {"b.py", "a.py", "b.py", "a.py"}) {
    editing.set(name, editing.files[name] + "#\n");
    offers.push_back(editing.offered());
  }
  EXPECT_THAT(offers, testing::ElementsAre("a.py:     g(total)", "    g(total)", "a.py:     g(total)", ""));
}

TEST_F(NextEditSilence, WhereSuggestionsAreTurnedOff) {
  editing.request.options.disabled_languages = {"python"};
  EXPECT_EQ(editing.offered(), "");
}

TEST(NextEditPrivacy, RepeatsNoEditThatHoldsASecret) {
  const std::string secret = std::string(", password=\"hunter2") + "-walrus-9\")";
  Editing editing(Files{{"a.py", "connect(a)\nconnect(b)\nconnect(c)\n"}});
  editing.replace("a.py", "a)", "a" + secret);
  editing.replace("a.py", "b)", "b" + secret);
  EXPECT_EQ(editing.offered(), "");
}

TEST(NextEditPrivacy, LeadsIntoNoExcludedFileAndKeepsASecretOnItsLine) {
  const std::string secret = std::string("password=\"hunter2") + "-walrus-9\"";
  Editing editing(Files{
      {".foretypeignore", "hidden.py\n"},
      {"hidden.py", "from a import open_db\n"},
      {"a.py", "def open_db(**options):\n    pass\n\n\nopen_db(" + secret + ")\ndict(" + secret + ", db=open_db)\n"}});
  editing.replace("a.py", "open_db", "connect_db");
  const Files files = editing.accept_all();
  EXPECT_THAT(files.at("a.py"), testing::EndsWith("connect_db(" + secret + ")\ndict(" + secret + ", db=connect_db)\n"));
  EXPECT_EQ(files.at("hidden.py"), "from a import open_db\n");
}
}  // namespace
}  // namespace completion::next_edit
