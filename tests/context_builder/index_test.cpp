// The index follows the disk, says what it left out, and serves queries during a scan.
#include <thread>

#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;
using testing::ElementsAre;

TEST(Index, FollowsCreatedAndDeletedFilesAndFolders) {
  Project project({{"old/a.py", "def gone(): ...\n"}, {".gitignore", "build/\n"}});
  Repository& repository = project.repository();
  repository.file_changed(project.root / "build/a.o.d");
  EXPECT_FALSE(repository.needs_scan());

  const std::uint64_t revision = repository.revision();
  fs::remove_all(project.root / "old");
  project.write("new/b.py", "def fresh(): ...\n");
  repository.file_changed(project.root / "new");
  EXPECT_TRUE(repository.needs_scan());
  EXPECT_GT(repository.revision(), revision);
  EXPECT_EQ(repository.scan().files, 2);
  EXPECT_FALSE(repository.needs_scan());
  EXPECT_EQ(project.working_set("main.py", "gone(); fresh($0"), "# new/b.py\ndef fresh(): ...\n");
}

TEST(Index, SeesASaveThatNoEventTold) {
  Project project({{"a.py", "def area(old): ...\n"}});
  EXPECT_THAT(project.working_set("main.py", "area($0"), HasSubstr("area(old)"));
  project.write("a.py", "def area(new): ...\n");
  EXPECT_THAT(project.working_set("main.py", "area($0"), HasSubstr("area(new)"));
}

TEST(Index, HoldsSubmodulesAndWorktreesUnderTheirOwnRulesAndBranches) {
  Project project(
      {{"../library/kept.tmp", "kept\n"}, {"../library/.gitignore", "own.py\n"}, {".gitignore", "*.tmp\n"}});
  project.commit("../library");
  project.commit();
  project.git("worktree add -q tree");
  project.git("submodule add -q ../library sub");
  project.write("sub/own.py", "ignored = 1\n");
  project.write("tree/b.py", "in_worktree = 1\n");
  const std::string packed = project.packed();
  EXPECT_THAT(packed, HasSubstr("# sub/kept.tmp"));
  EXPECT_THAT(packed, HasSubstr("# tree/b.py"));
  EXPECT_THAT(packed, Not(HasSubstr("ignored = 1")));
  for (const char* checkout : {"sub", "tree"}) {
    EXPECT_FALSE(project.repository().branch_switched());
    project.git("checkout -qb other", checkout);
    EXPECT_TRUE(project.repository().branch_switched()) << checkout;
  }
}

TEST(Index, SaysWhatItsLimitsLeftOut) {
  Project project({{"a.py", "a = 1\n"}, {"huge.py", std::string(3 << 20, '\n')}, {"deep/b.py", "b = 1\n"}});
  project.workspace.max_files = 2;
  EXPECT_THAT(
      project.repository().report().problems,
      ElementsAre(HasSubstr("leaves out deep/b.py"), HasSubstr("huge.py is left out: it is larger than 2 MiB")));
  EXPECT_EQ(project.packed(), "# a.py\na = 1\n");
}

TEST(Index, ShowsAFailureAndKeepsTheRest) {
  Project project({{"a.py", "a = 1\n"}});
  project.workspace.folders.push_back(project.root.parent_path() / "missing");
  EXPECT_THAT(project.repository().report().problems, ElementsAre(testing::ContainsRegex("cannot read .*missing")));
  EXPECT_EQ(project.packed(), "# project/a.py\na = 1\n");
}

TEST(Index, AStoppedScanIsIncompleteAndCanBeRepeated) {
  const Project project({{"a.py", "a = 1\n"}});
  Repository repository(project.workspace);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(repository.scan(stop.get_token()).complete);
  EXPECT_TRUE(repository.needs_scan());
  EXPECT_TRUE(repository.scan().complete);
  EXPECT_EQ(repository.report().files, 1);
}

TEST(Index, QueriesDuringAScanLeaveNoTrace) {
  Project project;
  for (int number = 0; number < 600; ++number) {
    project.write("m" + std::to_string(number) + ".py", functions("f" + std::to_string(number), 1));
  }
  Repository busy(project.workspace);
  const Cursor cursor{project.root / "main.py", shared("f7_0("), 5};
  std::jthread scanner([&] { busy.scan(); });
  do {
    busy.update_buffer(cursor.file, cursor.text);
    static_cast<void>(busy.working_set(cursor, budget(200), busy.pack(budget(500), busy.focus())));
  } while (!busy.report().complete);
  EXPECT_EQ(busy.pack(budget(2000), {}), project.pack(2000));
}
}  // namespace
}  // namespace context_builder
