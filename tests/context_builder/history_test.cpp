#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "context_builder/history/edit_history.h"

namespace context_builder {
namespace {
std::vector<std::string> edits_after(std::initializer_list<std::string_view> versions) {
  EditHistory history;
  for (const auto* version = versions.begin(); version + 1 != versions.end(); ++version)
    history.note("a", version[0], version[1]);
  std::vector<std::string> edits;
  for (const UserEdit& edit : history.edits()) edits.push_back(edit.before + "->" + edit.after);
  return edits;
}

TEST(EditHistory, JoinsTheKeysInOnePlace) {
  EXPECT_THAT(edits_after({"a\nb\nc\n", "a\nbx\nc\n", "a\nbx\n\nc\n", "a\nbx\ny\nc\n", "az\nbx\ny\nc\n"}),
              testing::ElementsAre("a\n->az\n", "b\n->bx\ny\n"));
}

TEST(EditHistory, PartsTheCursorsOfOneChange) {
  EXPECT_THAT(edits_after({"a\nb\nc\n", "ax\nb\ncx\n"}), testing::UnorderedElementsAre("a\n->ax\n", "c\n->cx\n"));
}

TEST(EditHistory, DropsWhatIsUndone) {
  EXPECT_THAT(edits_after({"a\nb\n", "ax\nb\n", "ax\nby\n", "ax\nb\n"}), testing::ElementsAre("a\n->ax\n"));
}

TEST(EditHistory, ForgetsAfterALongPause) {
  EditHistory history;
  const auto start = EditHistory::Clock::now();
  history.note("a", "a\n", "b\n", start);
  EXPECT_EQ(history.edits(start + std::chrono::minutes(9)).size(), 1);
  EXPECT_EQ(history.edits(start + std::chrono::minutes(11)).size(), 0);
}

RC_GTEST_PROP(EditHistory, KeepsEveryRangeOnWholeLinesOfTheText, ()) {
  const auto piece = rc::gen::container<std::string>(rc::gen::element('a', 'b', ' ', '\n', '\n'));
  EditHistory history;
  std::string text = *piece;
  for (int step = 0; step < 40; ++step) {
    std::string next = text;
    for (int places = *rc::gen::inRange(1, 3); places > 0; --places)
      next.replace(*rc::gen::inRange<std::size_t>(0, next.size() + 1), *rc::gen::inRange(0, 4),
                   *rc::gen::resize(4, piece));
    history.note("a", text, next);
    text = next;
    for (const UserEdit& edit : history.edits()) {
      RC_ASSERT(edit.range.begin <= edit.range.end && edit.range.end <= text.size());
      RC_ASSERT(edit.range.begin == 0 || edit.range.begin == text.size() || text[edit.range.begin - 1] == '\n');
    }
  }
}
}  // namespace
}  // namespace context_builder
