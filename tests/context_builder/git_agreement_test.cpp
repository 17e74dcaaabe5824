// Over random trees and rules, in every kind of checkout, the files that are left out are those that git ignores.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <random>
#include <set>

#include "context_builder/index/walk.h"
#include "support/os/environment.h"
#include "support/text/ascii.h"
#include "tests/context_builder/project.h"
#include "tests/support/scoped_variables.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

class RandomTree {
 public:
  explicit RandomTree(unsigned seed) : random_(seed) {}

  std::string path() {
    std::string path;
    for (std::size_t depth = below(4); depth > 0; --depth)
      path += pick({"src/", "src/", "out/", "Doc/", "a b/", "дом/"});
    return path + pick({"a", "b", "ab", "A", "#x", "!y", "[z]", "q ", "é"}) +
           pick({".c", ".c", ".tmp", ".TMP", ".out"});
  }

  std::string rules() {
    std::string text;
    for (std::size_t count = 1 + below(6); count > 0; --count) {
      text += pick({"", "", "", "!", "!"}) + pick({"", "", "", "/", "**/"});
      for (std::size_t depth = below(5) / 2; depth > 0; --depth)
        text += pick({"src/", "out/", "*/", "**/", "d?c/", "дом/"});
      text += pick({"*.tmp",  "*.c",     "a.c",           "?.c",   "??.c", "a*",    "*b*",     "[ab].*", "[a/b].c",
                    "[!a].c", "[^a-b]*", "[[:upper:]].*", "\\#x*", "#x.c", "\\!y*", "\\[z].c", "[z].c",  "[z.c",
                    "q\\ .c", "out",     "src",           "doc",   "Doc",  "a b",   "*",       "**",     "*.*"});
      text += pick({"", "", "", "", "/", "/**", "/*", "  "}) + pick({"\n", "\n", "\r\n"});
    }
    return text;
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  std::mt19937 random_;
};

struct CheckoutKind {
  const char* name;
  const char* init_flags;
  // Run in the root beside the committed `origin`. They leave the checkout to test at `outer/tree`.
  std::vector<std::string> commands;
};

std::ostream& operator<<(std::ostream& stream, const CheckoutKind& kind) { return stream << kind.name; }

std::vector<CheckoutKind> checkout_kinds() {
  const std::string clone = "clone -q origin outer/tree";
  const std::string partial = "clone -q --no-local --filter=blob:none --sparse origin outer/tree";
  const std::string in_it = "-C outer/tree ";
  return {
      {"plain", "", {clone}},
      {"caseless", "", {clone, in_it + "config core.ignoreCase true"}},
      {"sparse", "", {clone, in_it + "sparse-checkout set src"}},
      {"sparse_index", "", {clone, in_it + "sparse-checkout set --sparse-index src"}},
      {"sparse_by_patterns", "", {clone, in_it + "sparse-checkout set --no-cone '*.c'"}},
      {"partial", "", {partial, in_it + "sparse-checkout add src"}},
      {"split_index", "", {clone, in_it + "update-index --index-version 4 --split-index"}},
      {"worktree", "", {"-C origin worktree add -q ../outer/tree"}},
      {"submodule", "", {"init -q outer", "-C outer submodule add -q ../origin tree"}},
      {"sha256", "--object-format=sha256", {clone}},
      {"foreign", "", {clone}},
  };
}

class GitAgreement : public testing::TestWithParam<CheckoutKind> {
 protected:
  void make_checkout(RandomTree& tree) {
    for (int count = 0; count < 25; ++count) project_.write("origin/" + tree.path(), "x\n");
    for (const char* folder : {"", "src/", "out/", "src/out/", "Doc/src/"}) {
      if (tree.below(3) > 0) project_.write(fmt::format("origin/{}.gitignore", folder), tree.rules());
    }
    project_.write("origin/src/tracked.tmp", "x\n");
    project_.git(fmt::format("init -q {}", GetParam().init_flags), "origin");
    project_.git("config uploadpack.allowFilter true", "origin");
    project_.git("add -f src/tracked.tmp", "origin");
    project_.commit("origin");
    for (const std::string& command : GetParam().commands) project_.git(command + " 2>/dev/null");

    for (int count = 0; count < 60; ++count) project_.write("outer/tree/" + tree.path(), "x\n");
    project_.write("outer/tree/src/forced.tmp", "x\n");
    project_.git("add -f --sparse src/forced.tmp", "outer/tree");
    project_.git("rm -qf --cached --sparse src/tracked.tmp", "outer/tree");
    project_.write(output_of("rev-parse --path-format=absolute --git-path info/exclude | tr -d '\\n'"), tree.rules());
    project_.write("home/.gitconfig",
                   "[safe]\ndirectory = *\n[includeIf \"gitdir:project/\"]\npath = more\n"
                   "[includeIf \"gitdir:/nowhere/\"]\npath = other\n");
    project_.write("home/more", "[core]\nexcludesFile = ~/ignored\n");
    project_.write("home/other", "[core]\nexcludesFile = /dev/null\n");
    project_.write("home/ignored", tree.rules());
  }

  // Of git in the checkout, with the user's settings.
  std::string output_of(const std::string& arguments) {
    const std::string command = fmt::format("cd '{}' && HOME='{}' GIT_CONFIG_NOSYSTEM=1 git {} >'{}'", top_.string(),
                                            home_.string(), arguments, (project_.root / "output").string());
    // NOLINTNEXTLINE(bugprone-command-processor)
    EXPECT_LE(WEXITSTATUS(std::system(command.c_str())), 1) << command;
    std::ifstream file(project_.root / "output");
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::set<fs::path> files_that_git_keeps() {
    std::set<fs::path> files;
    std::string list;
    for (const fs::path& path : fs::recursive_directory_iterator(top_)) {
      if (fs::is_directory(path) || (path.native() + '/').find("/.git/") != std::string::npos) continue;
      files.insert(path);
      list += path.native() + '\0';
    }
    project_.write("list", list);
    const std::string ignored = output_of("check-ignore -z --stdin <../../list");
    for (const std::string_view path : support::split(ignored, '\0')) files.erase(path);
    return files;
  }

  Project project_;
  const fs::path top_ = project_.root / "outer/tree";
  const fs::path home_ = project_.root / "home";
};

TEST_P(GitAgreement, OpenedAtTheTopBelowItAndAboveIt) {
  const std::string_view kind = GetParam().name;
  if (kind == "foreign" && geteuid() != 0) GTEST_SKIP() << "only root can give files away";
  const support::Environment::Variables variables{
      {"HOME", home_}, {"XDG_CONFIG_HOME", ""}, {"GIT_CONFIG_GLOBAL", ""}, {"GIT_CONFIG_NOSYSTEM", "1"}};
  const support::ScopedVariables environment(variables);
  const unsigned rounds = support::environment_variable("FORETYPE_LONG") ? 200 : 4;
  for (unsigned round = 0; round < rounds && !HasFailure(); ++round) {
    for (const char* folder : {"origin", "outer"}) fs::remove_all(project_.root / folder);
    RandomTree tree(1000 * std::accumulate(kind.begin(), kind.end(), 0U) + round);
    make_checkout(tree);
    if (kind == "foreign") {
      ASSERT_EQ(chown(top_.c_str(), 12345, 12345) + chown((top_ / ".git").c_str(), 12345, 12345), 0);
    }
    // Git fetches an ignore file that a partial clone lacks, which we must not do.
    const std::set<fs::path> kept = files_that_git_keeps();
    for (const fs::path& opened : {top_, top_ / "src", top_ / "src/out", top_.parent_path()}) {
      Exclusion exclusion({.folders = {opened}});
      ScanReport report;
      std::set<fs::path> found;
      for (const Place& place : walk(exclusion, 1000, {}, report).files) found.insert(place.file);
      found.erase(top_.parent_path() / ".gitmodules");
      std::set<fs::path> wanted = kept;
      std::erase_if(wanted, [&](const fs::path& file) { return !file.native().starts_with((opened / "").native()); });
      EXPECT_EQ(found, wanted) << "round " << round << ", opened " << opened;
      Exclusion unwalked({.folders = {opened}});
      for (const fs::path& file : wanted) EXPECT_FALSE(unwalked.excludes(file)) << file;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Checkouts, GitAgreement, testing::ValuesIn(checkout_kinds()),
                         [](const auto& kind) { return kind.param.name; });

TEST(GitFormats, StarsAfterANameSpanFoldersAsInTheReleasesOfGitThatIgnoreMost) {
  Project project({{"a.py", "x = 1\n"}, {"src/deep/b.py", "x = 1\n"}});
  project.git("init -q");
  project.write(".git/info/exclude", "s**/b.py\n");
  EXPECT_EQ(project.packed(), "# a.py\nx = 1\n");
}

TEST(GitFormats, RulesHoldInARepositoryThatNoLibraryHereCanOpen) {
  Project project({{"a.py", "x = 1\n"}, {"b.py", "x = 1\n"}});
  project.git("init -q");
  project.write(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n");
  project.write(".git/index", "a format of the future");
  project.write(".git/info/exclude", "b.py\n");
  EXPECT_EQ(project.packed(), "# a.py\nx = 1\n");
}

TEST(GitFormats, AnIgnoreFileThatIsNeitherCheckedOutNorReadableMightNameAnything) {
  Project project({{"a.py", "x = 1\n"}, {".gitignore", "b.py\n"}});
  project.git("init -q --object-format=sha256");
  project.commit();
  project.git("sparse-checkout set --no-cone '*.py'");
  EXPECT_EQ(project.packed(), "");
  EXPECT_THAT(project.repository().report().unread_folder, testing::Optional(HasSubstr("git sparse-checkout add")));
}
}  // namespace
}  // namespace context_builder
