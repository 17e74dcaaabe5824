// The benchmark's holes are fair, and its baseline is BM25.
#include <cmath>

#include "context_builder/quality/baseline.h"
#include "context_builder/quality/holes.h"
#include "context_builder/retrieval/bm25.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
class Holes : public testing::Test {
 protected:
  Project project{{{"tax.py", "def value_added(amount):\n    return 1\ndef twice(): ...\n"},
                   {"other.py", "def twice(): ...\n"},
                   {"main.py",
                    "from tax import value_added\ndef local(amount):\n    twice()\n    local(1)\n"
                    "    due = value_added(amount)\n    value_added(0)\n    value_added(0)\n"}}};
};

TEST_F(Holes, AreCutOnlyAtUniqueLinesThatUseANameWithOneHomeElsewhere) {
  const std::vector<Hole> holes = cut_holes(project.workspace, 10, 1);
  ASSERT_EQ(holes.size(), 1);
  const Hole& hole = holes[0];
  EXPECT_EQ(hole.line, 5);
  EXPECT_EQ(hole.hidden, "due = value_added(amount)");
  EXPECT_THAT(hole.text->substr(0, hole.offset), testing::EndsWith("local(1)\n    "));
  EXPECT_THAT(hole.text->substr(hole.offset), testing::StartsWith("\n    value_added(0)"));
  EXPECT_TRUE(hole.is_answered_by("tax.py", "def value_added(amount): ...\n"));
  EXPECT_FALSE(hole.is_answered_by("tax.py", "value_added(0)\n"));
  EXPECT_FALSE(hole.is_answered_by("other.py", "def value_added(amount):\n"));
}

TEST_F(Holes, TheHiddenLineLeavesTheIndexAndComesBack) {
  const Hole hole = cut_holes(project.workspace, 1, 1).at(0);
  {
    const HiddenLine hidden(project.repository(), hole);
    EXPECT_THAT(project.packed(), testing::AllOf(HasSubstr("# main.py"), Not(HasSubstr(hole.hidden))));
  }
  EXPECT_THAT(project.packed(), HasSubstr(hole.hidden));
}

TEST_F(Holes, TheBaselineReadsOnlyOtherFiles) {
  const Hole hole = cut_holes(project.workspace, 1, 1).at(0);
  const std::string text =
      shown(Bm25Baseline(project.workspace).retrieve({hole.file, hole.text, hole.offset}, budget(1000)));
  EXPECT_THAT(text, testing::AllOf(testing::StartsWith("# tax.py"), Not(HasSubstr("# main.py"))));
}

TEST(Bm25, ScoresByTheFormulaAndMatchesPartsOfNames) {
  Bm25 index;
  index.add("header header body");
  index.add("body");
  index.add("footer body");
  const std::vector<Bm25::Hit> hits = index.search("parseHTTPHeader");
  ASSERT_EQ(hits.size(), 1);
  EXPECT_EQ(hits[0].document, 0);
  EXPECT_NEAR(hits[0].score, std::log(1 + 2.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)), 1e-12);
  EXPECT_EQ(index.search("body").front().document, 1);
}
}  // namespace
}  // namespace context_builder
