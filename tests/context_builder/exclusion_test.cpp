// What the exclusion rule keeps out reaches no pack, working set, focus or log.
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "support/os/environment.h"
#include "support/os/file_stamp.h"
#include "tests/context_builder/project.h"
#include "tests/support/scoped_variables.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;
using Paths = std::set<std::string>;

Paths packed_paths(Project& project) {
  Paths paths;
  for (const Piece& piece : project.pack().pieces) paths.insert(piece.path);
  return paths;
}

class CapturedLog {
 public:
  CapturedLog() {
    auto logger = std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::ostream_sink_mt>(text_));
    logger->set_level(spdlog::level::trace);
    spdlog::set_default_logger(logger);
  }
  ~CapturedLog() { spdlog::set_default_logger(before_); }
  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  std::ostringstream text_;
  std::shared_ptr<spdlog::logger> before_ = spdlog::default_logger();
};

TEST(Exclusion, AnIgnoreFileThatCannotBeReadMightNameAnything) {
  Project project({{"a.py", "x = 1\n"}, {".ignore/notes.txt", "a folder is no ignore file\n"}});
  EXPECT_THAT(packed_paths(project), testing::Contains("a.py"));
  fs::create_symlink("on/an/unmounted/drive", project.root / ".foretypeignore");
  project.restart();
  EXPECT_THAT(packed_paths(project), IsEmpty());
}

TEST(Exclusion, IgnoreFilesWorkAsInGitWithOrWithoutIt) {
  Project project(
      {{".gitignore", "\xEF\xBB\xBF*.tmp\r\n!keep.tmp\r\n/top.py\r\nout/\r\n!out/back.py\r\ndocs/**/draft*\r\n"},
       {"src/.gitignore", "local.py\n"}});
  for (const char* path : {"a.tmp", "keep.tmp", "top.py", "src/top.py", "out/back.py", "src/out/b.py", "src/local.py",
                           "local.py", "docs/x/y/draft1.md", "docs/final.md", "[slug]/my app/c.py", "lib/out"}) {
    project.write(path, "x = 1\n");
  }
  const Paths without_git = packed_paths(project);

  project.git("init -q");
  project.git("ls-files --others --exclude-standard >'" + (project.root / "../listed").string() + "'");
  Paths by_git;
  std::ifstream listed(project.root / "../listed");
  for (std::string path; std::getline(listed, path);) by_git.insert(path);
  project.restart();
  EXPECT_EQ(by_git.size(), 8);
  EXPECT_EQ(packed_paths(project), by_git);
  EXPECT_EQ(without_git, by_git);
}

TEST(Exclusion, PatternsOnlyNarrow) {
  Project project({{".gitignore", "hidden.py\n"},
                   {".foretypeignore", "third/\n"},
                   {"hidden.py", "a = 1\n"},
                   {"third/b.py", "b = 1\n"},
                   {"data/c.py", "c = 1\n"},
                   {"d.py", "d = 1\n"}});
  project.workspace.exclude = {"data/", ".*", "!hidden.py"};
  EXPECT_EQ(packed_paths(project), Paths{"d.py"});
  EXPECT_TRUE(project.repository().why_excluded(project.root / "data/new.py", shared("")));
}

TEST(Exclusion, ARootWithinACheckoutFollowsItsRules) {
  Project project({{".gitignore", "*.tmp\nscratch/\n"},
                   {"app/a.tmp", "a\n"},
                   {"app/b.py", "b = 1\n"},
                   {"scratch/c.py", "c = 1\n"}});
  project.git("init -q");
  project.workspace.folders = {project.root / "app", project.root / "scratch/"};
  EXPECT_EQ(packed_paths(project), Paths{"app/b.py"});
  EXPECT_THAT(project.repository().report().unread_folder, testing::Optional(HasSubstr("scratch is read")));
}

TEST(Exclusion, ARepositoryOfDotfilesHidesNoProject) {
  Project project({{"../.gitignore", "*\n"}, {"a.py", "x = 1\n"}, {"b.py", "x = 1\n"}, {".gitignore", "b.py\n"}});
  project.git("init -q", "..");
  const support::Environment::Variables variables{{"HOME", project.root.parent_path()}};
  const support::ScopedVariables home(variables);
  EXPECT_EQ(packed_paths(project), (Paths{".gitignore", "a.py"}));
}

TEST(Exclusion, OwnFilesHoldForAllUnderThemWhicheverFolderIsOpen) {
  for (const auto& [name, rule] : {std::pair{".foretypeignore", "@\n"},
                                   {".ignore", "@\r\n"},
                                   {".foretype.toml", "[context]\nexclude = ['@']\n"},
                                   {".foretype.toml", "[context]\nexlude = '@'\n"}}) {
    const auto naming = [&](const std::string& pattern) {
      return std::string(rule).replace(std::string_view(rule).find('@'), 1, pattern);
    };
    Project project({{std::string("../") + name, naming("project/above.py")},
                     {std::string("lib/") + name, naming("below.py")},
                     {"lib/deep/.foretypeignore", "!below.py\n"}});
    for (const char* path : {"above.py", "below.py", "lib/deep/below.py", "lib/deep/kept.py"})
      project.write(path, "x = 1\n");
    project.commit();
    project.workspace.exclude = {".*"};
    EXPECT_EQ(packed_paths(project), (Paths{"below.py", "lib/deep/kept.py"})) << rule;
    project.workspace.folders = {project.root / "lib/deep"};
    project.restart();
    EXPECT_EQ(packed_paths(project), Paths{"kept.py"}) << rule;
  }
}

TEST(Exclusion, WhatCannotBeDecidedIsLeftOutAndReported) {
  for (const auto& [name, text] : {Project::File{".foretype.toml", "context.exclude = ['a.py'"},
                                   {".foretype.toml", "context.exclude = 3"},
                                   {".foretypeignore", std::string(3 << 20, 'a')},
                                   {".gitignore", std::string(3 << 20, 'a')},
                                   {".git", "gitdir: ../elsewhere\n"}}) {
    Project project({{"a.py", "x = 1\n"}, {"lib/b.py", "x = 1\n"}, {"lib/" + name, text}});
    EXPECT_EQ(packed_paths(project), Paths{"a.py"}) << name;
    EXPECT_THAT(project.repository().report().unread_folder, testing::Optional(HasSubstr("lib/" + name)));
  }
}

TEST(Exclusion, PatternsWorkAsTheyAreMeant) {
  Project project({{"private/a.py", "x = 1\n"}, {"src/private/b.py", "x = 1\n"}, {"app/[id]/c.py", "x = 1\n"}});
  fs::create_directory_symlink(project.root, project.root / "../link");
  const std::string above = project.root.parent_path().string();
  const support::Environment::Variables variables{{"HOME", above}};
  const support::ScopedVariables home(variables);
  const auto left_by = [&](const std::string& pattern) {
    project.workspace.exclude = {pattern};
    project.restart();
    return packed_paths(project);
  };
  for (const std::string& pattern : {std::string("./private/"), above + "/project/private", above + "/link/private/**",
                                     std::string("~/project/private/"), std::string("../project/private")}) {
    EXPECT_EQ(left_by(pattern), (Paths{"src/private/b.py", "app/[id]/c.py"})) << pattern;
  }
  EXPECT_EQ(left_by("**/{app,src}/**"), Paths{"private/a.py"});
  EXPECT_EQ(left_by("{app/[id],src}/**/*.{js,py}"), Paths{"private/a.py"});
  EXPECT_THAT(left_by(above), IsEmpty());
  // As `/var/` for a project in /var/www.
  EXPECT_EQ(left_by('/' + std::next(project.root.begin())->string() + '/').size(), 3);
}

TEST(Exclusion, AChangedRuleHoldsWithoutAFileEvent) {
  for (const auto& [file, rule] : {Project::File{".gitignore", "b.py"},
                                   {"lib/.gitignore", "b.py"},
                                   {"../.foretypeignore", "b.py"},
                                   {"lib/.foretype.toml", "context.exclude = ['b.py']"},
                                   {".git/info/exclude", "lib/"},
                                   {".git/config", "[core]\nexcludesFile = ../mine"}}) {
    Project project({{"lib/b.py", "x = 1\n"}, {".gitignore", "#...\n"}, {"../mine", "b.py"}});
    project.git("init -q");
    // Until then a file's stamp is not trusted, and the rules would be read again in any case.
    while (!support::stamp_of(project.root / ".git/config")->is_settled()) std::this_thread::yield();
    Repository& repository = project.repository();
    const Pack pack = project.pack();
    project.write(file, rule + '\n');
    repository.recheck_rules();
    EXPECT_TRUE(repository.review(pack).holds_excluded_text) << file;
    EXPECT_TRUE(repository.needs_scan());
    project.write(file, "");
    repository.recheck_rules();
    EXPECT_FALSE(repository.excludes_path(project.root / "lib/b.py")) << file;
  }
}

TEST(Exclusion, KnowsSecretFilesAndTheirCopiesByName) {
  Project project;
  const auto is_excluded = [&](const char* path) { return project.repository().excludes_path(project.root / path); };
  for (const char* path : {".env~",
                           "#.env#",
                           ".#.env",
                           ".env.swp",
                           "prod.env.bak",
                           ".dev.vars",
                           ".dev.vars.staging",
                           "secrets.prod.yaml",
                           "app.secrets.json",
                           "secrets/db.txt",
                           "ops/secrets/a/b.py",
                           "eu.kubeconfig",
                           "prod.tfvars.json",
                           "terraform.tfstate.backup",
                           "local.settings.json",
                           ".my.cnf",
                           "token.json",
                           "id_rsa.old",
                           "_netrc",
                           "credentials",
                           "server.example.key"}) {
    EXPECT_TRUE(is_excluded(path)) << path;
  }
  for (const char* path : {"env.py", ".env.example", "secrets.example.yaml", "secret_store.go", "tokens.json",
                           "my.cnf.py", "settings.json", "id_rsa.pub", "keyboard.c"}) {
    EXPECT_FALSE(is_excluded(path)) << path;
  }
}

TEST(Exclusion, OfASecretsFolderOnlyTrackedSourceCodeIsRead) {
  Project project({{"secrets/store.go", "package secrets\n"}, {"secrets/db.txt", "a\n"}, {"secrets/set.sh", "A=1\n"}});
  project.commit();
  project.write("secrets/local.py", "A = 1\n");
  EXPECT_EQ(packed_paths(project), Paths{"secrets/store.go"});
  project.workspace.folders = {project.root / "secrets"};
  project.restart();
  EXPECT_EQ(packed_paths(project), Paths{"store.go"});
}

TEST(Exclusion, ABufferFromElsewhereServesOnlyItself) {
  Project project({{"main.py", "x = 1\n"}, {"book.ipynb", "{}"}, {"local.ipynb", "{}"}, {".gitignore", "local.*\n"}});
  const auto open = [&](const fs::path& name, const char* text) {
    project.repository().update_buffer(name, shared(text));
  };
  for (const fs::path& name : {project.root.parent_path() / "pass.txt", fs::path("Untitled-1"),
                               "2" / project.root.relative_path() / "local.ipynb"}) {
    open(name, "bank\n");
    open(name, "bank\nopen sesame\n");
  }
  EXPECT_FALSE(project.repository().why_excluded(project.root.parent_path() / "pass.txt", shared("bank\n")));
  EXPECT_EQ(project.working_set("main.py", "bank$0"), "");
  open(project.root.relative_path() / "book.ipynb", "bank = 1\n");
  EXPECT_THAT(project.working_set("main.py", "bank$0"), HasSubstr("bank = 1"));
}

TEST(Exclusion, KeepsOutSecretsBinariesAndGeneratedFilesButNotOrdinaryOnes) {
  Project project({{".env", "A=1\n"},
                   {".env.local", "A=1\n"},
                   {"deploy/id_ed25519", "k\n"},
                   {"tls/server.PEM", "k\n"},
                   {".aws/config", "k\n"},
                   {"credentials.json", "{}\n"},
                   {"blob.dat", std::string("a\0b", 3)},
                   {"api.go", "// Code generated by protoc. DO NOT EDIT.\npackage api\n"},
                   {"api.py", "# Auto-generated by a tool\n"},
                   {"package-lock.json", "{}\n"},
                   {"node_modules/x/index.js", "x = 1\n"},
                   {"app.min.js", "x=1\n"},
                   {"config.json", "{\"port\": 80, \"token\": \"${TOKEN}\"}\n"},
                   {".env.example", "A=\n"},
                   {"secrets.py", "def token_hex(size): ...\n"},
                   {"environment.py", "task = 'task-" + std::string(40, 'a') + "'\n"},
                   {"ids.py",
                    "# ids auto-generated by the database\n# IDs are generated, do not edit them\n# Parses an "
                    "auto-generated file.\n"},
                   {"generator.py", "print('// Code generated by us. DO NOT EDIT.')\n"}});
  EXPECT_EQ(packed_paths(project),
            (Paths{"config.json", ".env.example", "secrets.py", "environment.py", "ids.py", "generator.py"}));
}

TEST(Exclusion, AMinifiedFileIsLeftOutWithALogLine) {
  std::string text;
  for (int line = 0; line < 16'000; ++line) text += "function f" + std::to_string(line) + "(a) { return a; }\n";
  Project project({{"long.js", text}});
  std::erase(text, '\n');
  project.write("bundle.js", text);
  const CapturedLog log;
  EXPECT_EQ(packed_paths(project), Paths{"long.js"});
  EXPECT_THAT(log.text(), HasSubstr("bundle.js is left out: it is minified"));
  EXPECT_TRUE(project.repository().why_excluded(project.root / "bundle.js", shared(text)));
}

TEST(Exclusion, LinksLeadNeitherOutOfTheRootNorToExcludedFiles) {
  Project project({{"../outside/private.py", "def private(): ...\n"}, {".env", "A=1\n"}, {"real.py", "x = 1\n"}});
  fs::create_directory_symlink("../outside", project.root / "folder");
  fs::create_symlink("../outside/private.py", project.root / "file.py");
  fs::create_symlink(".env", project.root / "settings.py");
  fs::create_symlink("real.py", project.root / "alias.py");
  fs::create_directory_symlink(".", project.root / "loop");
  EXPECT_EQ(packed_paths(project), Paths{"real.py"});
  for (const char* path : {"folder/private.py", "file.py", "settings.py"}) {
    EXPECT_TRUE(project.repository().why_excluded(project.root / path, shared("x\n"))) << path;
  }
  EXPECT_FALSE(project.repository().why_excluded(project.root / "alias.py", shared("x\n")));

  const Pack pack = project.pack();
  fs::remove(project.root / "real.py");
  fs::create_symlink("../outside/private.py", project.root / "real.py");
  EXPECT_THAT(project.repository().review(pack).must_go, testing::ElementsAre(0));
}

TEST(Exclusion, TheRootItselfMayBeALink) {
  Project project({{".gitignore", "hidden.py\n"}, {"a.py", "x = 1\n"}});
  const fs::path link = project.root.parent_path() / "link";
  fs::create_directory_symlink(project.root, link);
  project.workspace.folders = {link};
  EXPECT_EQ(project.repository().prompt_path(link / "a.py"), "a.py");
  EXPECT_FALSE(project.repository().why_excluded(link / "a.py", shared("")));
  EXPECT_TRUE(project.repository().why_excluded(link / "hidden.py", shared("")));
}

TEST(Exclusion, AnIgnoredFileThatIsOpenAndEditedReachesNothing) {
  Project project({{".gitignore", ".env\nlocal.py\n"}, {".env", "PASSWORD=hunter2\n"}, {"main.py", "x = 1\n"}});
  const CapturedLog log;
  for (const char* path : {".env", "local.py"}) {
    project.open(path, "PASSWORD = 'hunter2'\n");
    EXPECT_EQ(project.working_set(path, "PASSWORD = 'hunter23'\n$0"), "");
  }
  const std::string all = project.working_set("main.py", "PASSWORD$0") + project.packed();
  EXPECT_THAT(all + log.text(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(project.repository().focus().files, testing::ElementsAre(project.root / "main.py"));
}

TEST(Exclusion, InTheHomeFolderOnlyOpenBuffersAreRead) {
  Project project({{"diary.py", "def area(secret): ...\n"}, {"open.py", "def area(saved): ...\n"}});
  const std::string home = std::getenv("HOME") != nullptr ? std::getenv("HOME") : "";
  setenv("HOME", project.root.c_str(), 1);
  const ScanReport report = project.repository().report();
  setenv("HOME", home.c_str(), 1);
  EXPECT_THAT(report.problems, testing::ElementsAre(HasSubstr("only open files are read")));
  project.open("open.py", "def area(side): ...\n");
  EXPECT_EQ(project.working_set("main.py", "import diary\narea($0"), "# open.py\ndef area(side): ...\n");
  EXPECT_EQ(project.packed(), "");
}
}  // namespace
}  // namespace context_builder
