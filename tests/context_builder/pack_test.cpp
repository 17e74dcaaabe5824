// What the pack holds, in which order, and when it is stale.
#include <fmt/core.h>
#include <rapidcheck.h>

#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
using testing::ElementsAre;

std::size_t tokens_of(const auto& parts) {
  std::size_t tokens = 0;
  for (const auto& part : parts) tokens += budget(0).count(part.text) + budget(0).header_cost(part.path);
  return tokens;
}

void add_modules(const Project& project, int count) {
  for (int number = 0; number < count; ++number) {
    project.write(fmt::format("part{}/module{}.py", number % 7, number), functions(fmt::format("job{}", number), 10));
  }
}

TEST(Pack, TheMostUsedFileIsFirstAndOpenFilesAreLastAsSignaturesOfSavedText) {
  Project project({{"a.py", "from util import helper\nhelper()\n"},
                   {"b.py", "from util import helper\nclass Job:\n    def run(self):\n        helper()\n"},
                   {"util.py", "def helper():\n    return 1\n"}});
  project.open("b.py", "def unsaved(): ...\n");
  EXPECT_EQ(project.packed(),
            "# util.py\ndef helper():\n    return 1\n# a.py\nfrom util import helper\nhelper()\n"
            "# b.py\nclass Job:\n    def run(self): ...\n");
}

TEST(Pack, AFileThatDoesNotFitIsCutAtItsDefinitions) {
  std::string body;
  for (int line = 0; line < 300; ++line) body += "    total += 1;\n";
  Project project({{"Sum.java", "class Sum {\n  int add(int a,\n          int b) {\n" + body + "  }\n}\n"}});
  EXPECT_EQ(project.packed(100), "# Sum.java\nclass Sum {\n  int add(int a,\n          int b) { ... }\n}\n");
}

TEST(Pack, InALargeRepositoryItGathersAroundRecentWork) {
  Project project({{"main.py", "from part3.module143 import job143_4\njob143_4(1, 2)\n"}});
  add_modules(project, 200);
  EXPECT_THAT(project.packed(300), Not(testing::StartsWith("# part3/module143.py")));
  project.open("main.py", "");
  EXPECT_THAT(project.packed(300), testing::StartsWith("# part3/module143.py"));
  EXPECT_THAT(project.packed(300), HasSubstr("def job143_4(amount, rate):"));
}

TEST(Pack, IsTheSameAfterARestartWithTheSameFocus) {
  Project project;
  add_modules(project, 40);
  project.open("part1/module8.py", "");
  static_cast<void>(project.working_set("part2/module9.py", "job3_1($0"));
  const Pack before = project.pack(3000);
  const Focus focus = project.repository().focus();
  project.restart();
  EXPECT_EQ(project.repository().pack(budget(3000), focus), before);
}

TEST(Pack, AnyBudgetIsKeptAndFilledWithTrueLines) {
  Project project({{"notes.txt", functions("prose", 300)}});
  add_modules(project, 60);
  EXPECT_TRUE(rc::check([&] {
    const auto tokens = *rc::gen::inRange<std::size_t>(0, 25'000);
    const Focus focus{{project.root / fmt::format("part0/module{}.py", 7 * *rc::gen::inRange(0, 8))}};
    const Pack pack = project.repository().pack(budget(tokens), focus);
    RC_ASSERT(tokens_of(pack.pieces) <= tokens);
    RC_ASSERT(tokens_of(pack.pieces) + 30 >= tokens * 9 / 10);
    // Under another branch's name, only pieces that match their files to the letter may stay.
    RC_ASSERT(project.repository().review({pack.pieces, pack.branch + 1}).must_go.empty());

    const auto small = *rc::gen::inRange<std::size_t>(0, 700);
    const Cursor cursor{project.root / "new.py", shared("job5_5("), 7};
    RC_ASSERT(tokens_of(project.repository().working_set(cursor, budget(small), pack)) <= small);
  }));
}

TEST(Pack, FormatOnSaveMakesNothingStale) {
  Project project({{"a.py", "def area(w,h):\n  return 'x'*w+h\n"}, {"b.js", "function f(a){return a}\n"}});
  const Pack pack = project.pack();
  project.write("a.py", "def area(\r\n    w,\r\n    h,\r\n):\r\n    return (\r\n        \"x\" * w + h\r\n    )\r\n");
  project.write("b.js", "function f(a) {\n  return a;\n}\n");
  EXPECT_EQ(project.repository().review(pack).stale_share, 0);
  EXPECT_EQ(project.working_set("main.py", "area($0", 1000, pack), "");
}

TEST(Pack, AChangedBodyStalesAWholeFileButNotItsSignatures) {
  Project project({{"a.py", "def area(side):\n    return 1\n"}});
  const Pack whole = project.pack();
  project.open("a.py", "");
  const Pack signatures = project.pack();
  project.write("a.py", "def area(side):\n    return 2\n");
  EXPECT_EQ(project.repository().review(whole).stale_share, 1);
  EXPECT_THAT(project.repository().review(whole).must_go, IsEmpty());
  EXPECT_EQ(project.repository().review(signatures).stale_share, 0);
  project.write("a.py", "def area(side, unit):\n    return 2\n");
  EXPECT_EQ(project.repository().review(signatures).stale_share, 1);
}

TEST(Pack, DeletedAndNewlyExcludedFilesMustGo) {
  Project project({{"a.py", "a = 1\n"}, {"b.py", "b = 1\n"}, {"c.py", "c = 1\n"}, {"d.py", "d = 1\n"}});
  const Pack pack = project.pack();
  std::filesystem::remove(project.root / "a.py");
  project.write("b.py", "# @generated\n");
  project.write(".gitignore", "d.py\n");
  project.repository().file_changed(project.root / ".gitignore");
  EXPECT_THAT(project.repository().review(pack).must_go, ElementsAre(0, 1, 3));
}

TEST(Pack, ABranchSwitchIsSeenWithoutEventsAndGoingBackGivesTheOldPack) {
  Project project({{"a.py", "def area(old): ...\n"}, {"b.py", "def same(): ...\n"}});
  project.commit();
  project.git("checkout -qb other");
  project.write("a.py", "def area(new): ...\n");
  project.write("c.py", "def added(): ...\n");
  project.commit();
  project.git("checkout -q main");
  const Pack on_main = project.pack();
  Repository& repository = project.repository();
  EXPECT_FALSE(repository.branch_switched());

  project.git("checkout -q other");
  EXPECT_THAT(repository.review(on_main).must_go, ElementsAre(0));
  EXPECT_TRUE(repository.branch_switched());
  EXPECT_FALSE(repository.branch_switched());
  EXPECT_TRUE(repository.needs_scan());
  repository.scan();
  EXPECT_THAT(project.packed(), testing::AllOf(HasSubstr("area(new)"), HasSubstr("added()")));

  project.git("checkout -q main");
  EXPECT_EQ(repository.review(on_main).stale_share, 0);
  repository.scan();
  EXPECT_EQ(project.pack(), on_main);
}
}  // namespace
}  // namespace context_builder
