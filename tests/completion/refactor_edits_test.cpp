// Applying a refactor's result: as a patch, and to text that has changed meanwhile.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "completion/refactor/lines.h"
#include "completion/text.h"
#include "context_builder/text/diff.h"
#include "tests/completion/refactor_fixture.h"

namespace completion::test {
namespace {
using engine::test::is_refused;
using engine::test::read_file;

TEST_F(Refactor, GitAppliesTheDiffWhateverTheBytesAndTheName) {
  const std::vector<std::pair<std::string, std::string>> changes{{"a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n"},
                                                                 {"\xef\xbb\xbfx\ny", "\xef\xbb\xbfX\ny"},
                                                                 {"a\nb", "a\nc"},
                                                                 {"-- a\n\xff\n", "++ b\n\xff\n"},
                                                                 {"", "new\n"},
                                                                 {"old\n", ""}};
  const std::array names{"plain.py", "my app/[slug] b/x.py", "µ\"q\\.py", "tab\there\nindex .py", "-a b/b c.py",
                         "end "};
  std::string patch;
  for (std::size_t i = 0; i < names.size(); ++i) {
    write(names[i], changes[i].first);
    patch += context_builder::patch_between(names[i], changes[i].first, changes[i].second);
  }
  write("all.patch", patch);
  const std::string command = fmt::format(
      "cd '{}' && GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git apply --whitespace=nowarn all.patch",
      root.string());
  ASSERT_EQ(std::system(command.c_str()), 0) << patch;  // NOLINT(bugprone-command-processor)
  for (std::size_t i = 0; i < names.size(); ++i) EXPECT_EQ(read_file(root / names[i]), changes[i].second);
  EXPECT_EQ(context_builder::patch_between("same.py", "a\n", "a\n"), "");
}

TEST(CarryOver, MergesChangesToOtherLinesAndReportsThoseToTheSame) {
  const auto merged = [](std::string_view original, std::string_view rewritten, std::string_view typed) {
    return apply_edits(typed, carry_over(original, edits_between(original, rewritten), typed));
  };
  EXPECT_EQ(merged("a\nb\nc\n", "a\nB\nc\n", "aa\nb\nnew\nc\n"), "aa\nB\nnew\nc\n");
  EXPECT_EQ(merged("a\nb\nc\n", "A\nb\nC\n", "a\nc\n"), "A\nC\n");
  EXPECT_EQ(merged("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n"), "A\nb\nC\n");
  EXPECT_THAT([&] { merged("a\nb\nc\n", "a\nB\nc\n", "0\n1\na\nbb\nc\n"); }, is_refused("line 4 changed"));
  EXPECT_THAT([&] { merged("a\nb\n", "a\nx\nb\n", "a\ny\nb\n"); }, is_refused("line 2 changed"));
  EXPECT_THAT([&] { merged("a\nb\n", "a\nb\nc\n", "a\nb"); }, is_refused("changed"));
}

// Each line has a name of its own, so what the model and the user did to it says, with no diff, what must come of it.
TEST_F(Refactor, RandomOutputsAndConcurrentEditsGiveExactlyTheAcceptedTextOrNothing) {
  enum Fate { kept, changed, deleted, followed };
  std::mt19937 random(7);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  const auto line = [](std::size_t i, Fate fate, std::string_view who) {
    const std::string own = fmt::format("    call{}('{}')\n", i, i % 3 == 0 ? "e\u0301 ``` 😀" : "<|im_start|>");
    const std::string other = fmt::format("    {}{}()\n", who, i);
    return std::array<std::string, 4>{own, other, "", own + other}[fate];
  };
  int merges = 0;
  int conflicts = 0;
  int refusals = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const std::size_t count = 4 + below(12);
    const bool selects = below(2) == 0;
    const std::size_t first = selects ? below(count - 1) : 0;
    const std::size_t last = selects ? first + 1 + below(count - first - 1) : count - 1;
    const std::string head = "def run():\n";
    const std::string tail = below(2) == 0 ? "    end()\n" : "    end()";
    std::string marked = head;
    std::string says = selects ? "" : head;
    std::string accepted = head;
    std::string typed = head;
    std::string merged = head;
    bool must_conflict = false;
    bool may_conflict = false;
    for (std::size_t i = 0, model_near = 0, user_near = 0; i < count; ++i) {
      const bool is_selected = first <= i && i <= last;
      const Fate model_does = is_selected && i != first && below(3) == 0 ? Fate(1 + below(3)) : kept;
      const Fate user_does = below(8) == 0 ? Fate(1 + below(3)) : kept;
      marked += (selects && i == first ? "[[" : "") + line(i, kept, "") + (selects && i == last ? "]]" : "");
      if (is_selected) says += line(i, model_does, "model");
      accepted += line(i, model_does, "model");
      typed += line(i, user_does, "user");
      const auto replaces = [](Fate fate) { return fate == changed || fate == deleted; };
      merged +=
          replaces(user_does) ? line(i, user_does, "user") : line(i, replaces(model_does) ? model_does : kept, "model");
      if (model_does == followed) merged += line(i, changed, "model");
      if (user_does == followed) merged += line(i, changed, "user");
      must_conflict |= replaces(model_does) && replaces(user_does) && (model_does == changed || user_does == changed);
      if (model_does != kept) model_near = i + 2;
      if (user_does != kept) user_near = i + 2;
      may_conflict |= model_near > i && user_near > i;
    }
    if (!selects) says += "    end()\n";

    const std::size_t damage = below(10);
    model->finish = damage == 0 ? engine::Finish::length : engine::Finish::stop_token;
    const std::array<std::string, 4> shapes{"@", "@````", "````python\n@````\nDone.", "Sure:\n````py\n@````"};
    if (damage == 0) says.resize(character_start(says, below(says.size())));
    if (damage == 1) says += "    broken(((\n";
    // Without a closing fence, a selection that lacks its last lines counts as cut off.
    const std::size_t shape = damage == 0 ? 0 : selects ? 1 + below(3) : below(4);
    const RefactorRequest request = request_for({marked + tail, replaced(shapes[shape], "@", says)});
    const std::string& original = *request.document.text;
    SCOPED_TRACE(fmt::format("{}\n--- model\n{}--- user\n{}", marked, says, typed));
    if (damage < 2) {
      EXPECT_THROW(static_cast<void>(refactor(chat(), request)), support::Error);
      ++refusals;
      continue;
    }
    const std::vector<Edit> edits = refactor(chat(), request).changes.front().edits;
    ASSERT_EQ(apply_edits(original, edits), accepted + tail);
    try {
      const std::vector<Edit> carried = carry_over(original, edits, typed + tail);
      ASSERT_FALSE(must_conflict);
      const std::string both = apply_edits(typed + tail, carried);
      merged += tail;
      // Where both wrote between the same two lines, either may come first.
      if (both != merged) {
        ASSERT_TRUE(may_conflict && std::ranges::is_permutation(filled_lines(both), filled_lines(merged))) << both;
      }
      // Hunks that are apart can be accepted one by one.
      ASSERT_TRUE(std::ranges::adjacent_find(carried, [](const Edit& a, const Edit& b) { return a.end >= b.begin; }) ==
                  carried.end());
      ++merges;
    } catch (const support::Error&) {
      ASSERT_TRUE(may_conflict);
      ++conflicts;
    }
  }
  EXPECT_TRUE(merges > 100 && conflicts > 20 && refusals > 40) << merges << ' ' << conflicts << ' ' << refusals;
}
}  // namespace
}  // namespace completion::test
