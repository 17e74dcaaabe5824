// What the working set brings to a cursor.
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
const char* const shop = R"(class Cart:
    def add_item(self, item): ...
    def grand_total(self): ...

class Stock:
    def restock(self, count): ...
    def is_sold_out(self): ...
)";

TEST(WorkingSet, ASmallBudgetGoesToTheNameAtTheCursor) {
  Project project({{"jobs.py", functions("job", 200)}});
  EXPECT_THAT(project.working_set("main.py", "import jobs\njobs.job_3(1, 2)\n\n\njobs.job_177($0", 20),
              testing::StartsWith("# jobs.py\ndef job_177(amount, rate): ...\n"));
}

TEST(WorkingSet, AReceiversTypeBringsItsMembers) {
  Project project({{"shop.py", shop}});
  const std::string start = "from shop import Cart, Stock\ndef buy(a: Cart,\n        b: Stock):\n";
  EXPECT_THAT(project.working_set("main.py", start + "    a.$0", 36), HasSubstr("grand_total"));
  EXPECT_THAT(project.working_set("main.py", start + "    b.$0", 36), HasSubstr("is_sold_out"));
  EXPECT_THAT(project.working_set("main.py", "import shop\nclass Mine(shop.Stock):\n  def f(self):\n    self.$0", 36),
              HasSubstr("is_sold_out"));
}

TEST(WorkingSet, AHalfTypedNameBringsItsCompletions) {
  Project project({{"jobs.py", functions("job", 100) + functions("refund", 1)}});
  EXPECT_THAT(project.working_set("main.py", "from jobs import *\nref$0", 20), HasSubstr("def refund_0("));
}

TEST(WorkingSet, FollowsAPackagesReexports) {
  Project project({{"shop/__init__.py", "from .inner.prices import *\n"},
                   {"shop/inner/prices.py", "def price(right): ...\n"},
                   {"other/prices.py", "def price(wrong): ...\n"}});
  EXPECT_THAT(project.working_set("main.py", "import shop\nshop.price($0", 20), HasSubstr("price(right)"));
}

TEST(WorkingSet, ShowsCallersOfTheFunctionBeingWritten) {
  std::string report = "from tax import vat\ndef report():\n";
  for (int line = 0; line < 100; ++line) report += line == 50 ? "    net, due = vat(100)\n" : "    pass\n";
  Project project({{"tax.py", "def vat(amount):\n    pass\n"}, {"report.py", report}});
  EXPECT_EQ(project.working_set("tax.py", "def vat(amount):\n    return $0\n"),
            "# report.py\ndef report():\n    ...\n    pass\n    net, due = vat(100)\n    pass\n    ...\n");
}

const char* const parse_date = "def parse_iso_date(text):\n    parts = text.split('-')\n    return Date(*parts)\n";

TEST(WorkingSet, ShowsTheWholeOfAFunctionThatResemblesTheOneBeingWritten) {
  Project project({{"dates.py", functions("job", 60) + parse_date + functions("task", 60)}});
  const std::string start = "from dates import *\njob_1(1, 2)\n\n\n";
  EXPECT_THAT(project.working_set("times.py", start + "def parse_iso_time(text):\n    $0\n", 60),
              HasSubstr(parse_date));
  EXPECT_THAT(project.working_set("times.py", start + "def shut_down():\n    $0\n", 60), Not(HasSubstr(parse_date)));
}

TEST(WorkingSet, DoesNotTakeATestForAModelOfTheFunctionThatItIsNamedAfter) {
  Project project({{"jobs.py", functions("job", 60)}, {"tests/dates.py", parse_date}});
  EXPECT_THAT(project.working_set("dates.py", "from jobs import *\ndef parse_iso_date(text):\n    job_1($0\n", 60),
              Not(HasSubstr("text.split")));
}

TEST(WorkingSet, UnsavedTextWinsUntilItsBufferCloses) {
  Project project({{"a.py", "def area(saved): ...\n"}});
  project.open("a.py", "def area(unsaved): ...\n");
  EXPECT_EQ(project.working_set("main.py", "area($0"), "# a.py\ndef area(unsaved): ...\n");
  project.repository().close_buffer(project.root / "a.py");
  EXPECT_EQ(project.working_set("main.py", "area($0"), "# a.py\ndef area(saved): ...\n");
}

TEST(WorkingSet, ARecentEditKeepsItsPlaceAsTextMovesAndOutlivesItsBuffer) {
  std::string lines;
  for (int line = 0; line < 100; ++line) lines += "line " + std::to_string(line) + '\n';
  Project project({{"notes.txt", lines}});
  project.open("notes.txt", lines);
  project.open("notes.txt", lines.insert(lines.find("line 70"), "typed\n"));
  project.open("notes.txt", lines.insert(0, "\n\n\n"));
  project.write("notes.txt", lines);
  project.repository().close_buffer(project.root / "notes.txt");
  EXPECT_THAT(project.working_set("main.py", "$0"), testing::StartsWith("# notes.txt\nline 69\ntyped\nline 70\n"));
  EXPECT_THAT(project.repository().focus().files, testing::Contains(project.root / "notes.txt"));
}

TEST(WorkingSet, AddsOnlyWhatIsNewerThanThePack) {
  std::string jobs = functions("job", 20);
  Project project({{"jobs.py", jobs}});
  const Pack pack = project.pack();
  EXPECT_EQ(project.working_set("main.py", "import jobs\njobs.job_3($0", 1000, pack), "");
  project.write("jobs.py", jobs.insert(jobs.find("job_9(") + 6, "currency, "));
  const std::string text = project.working_set("main.py", "import jobs\njobs.job_3($0", 1000, pack);
  EXPECT_THAT(text, HasSubstr("def job_9(currency, amount, rate):"));
  EXPECT_THAT(text, Not(HasSubstr("job_3")));
}

TEST(WorkingSet, ReachesDefinitionsOfItsOwnLongFileBeyondTheFrame) {
  Project project;
  Cursor cursor = project.open("long.py", functions("job", 2700) + "job_2699(1, 2)\njob_1234($0");
  cursor.shown_from = cursor.text->rfind("def job_2699");
  const std::string text = shown(project.repository().working_set(cursor, budget(150), {}));
  EXPECT_THAT(text, HasSubstr("def job_1234(amount, rate):"));
  EXPECT_THAT(text, Not(HasSubstr("job_2699")));
}

TEST(WorkingSet, ServesATextThatIsNotOnDiskAndTheEndsOfAnyText) {
  Project project({{"shop.py", shop}});
  for (const std::string text : {"", "\n", "Cart", "Cart\n", "a).", "::"}) {
    const Cursor cursor{"untitled:1", shared(text), text.size() + 1};
    EXPECT_THAT(shown(project.repository().working_set(cursor, budget(100), {})), HasSubstr("class Cart:")) << text;
  }
}
}  // namespace
}  // namespace context_builder
