// Imports lead into what is installed, and only signatures come back.
#include <filesystem>

#include "context_builder/syntax/source.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
using testing::AllOf;
using testing::AnyOf;

class InstalledLibraries : public testing::Test {
 protected:
  InstalledLibraries() { project.workspace.libraries = {{"HOME", (project.root.parent_path() / "home").string()}}; }

  void install(const std::string& folder, std::initializer_list<Project::File> files) {
    for (const auto& [path, text] : files) project.write(std::filesystem::path(folder) / path, text);
  }
  void install_grid(const std::string& environment = ".venv") {
    install(environment + "/lib/python3.12/site-packages",
            {{"grid/__init__.py", "from .table import Table\nfrom ._io import *\nfrom . import styles\n"},
             {"grid/_io.py",
              "from .table import Table\ndef read_table(path: str) -> Optional[\"Table\"]:\n    return None\n"
              "class Book:\n    def __init__(self):\n        self.first = Table()\n"},
             {"grid/styles.py", "def bold(text):\n    return text\n"},
             {"grid/base.py", "class Base:\n    def render(self, width):\n        pass\n"},
             {"grid/table.py",
              "from grid.base import Base\nclass Table(Base):\n    def __init__(self, title=None):\n        pass\n"
              "    @property\n    def row_count(self) -> int:\n        return 0\n    def _hidden(self):\n        pass\n"
              "    def add_row(\n        self,\n        *cells,  # any\n        style=None,\n    ) -> None:\n"
              "        \"\"\"Adds a row.\n\n        More words.\"\"\"\n        secret_body()\n"}});
  }
  std::string at(const std::string& path, const std::string& text) { return project.working_set(path, text, 600); }

  Project project;
  static constexpr const char* add_row = "def add_row(self, *cells, style=None) -> None: ...  # Adds a row.\n";
};

TEST_F(InstalledLibraries, GiveTheMembersOfAReceiverAsSignatures) {
  install_grid();
  const std::string text = at("main.py", "from grid import Table\ntable = Table()\ntable.$0\nprint(1)\n");
  EXPECT_THAT(text, AllOf(HasSubstr("# grid/table.py\nclass Table(Base):\n"), HasSubstr(add_row),
                          HasSubstr("@property\n    def row_count"), HasSubstr("def render(self, width)")));
  EXPECT_THAT(text, Not(AnyOf(HasSubstr("secret_body"), HasSubstr("_hidden"), HasSubstr("More words"))));
}

TEST_F(InstalledLibraries, KnowAReceiverHoweverItGotItsType) {
  install_grid();
  project.write("view.py", "import grid\nclass View:\n    def __init__(self):\n        self.sheet = grid.Table()\n");
  for (const char* text :
       {"import grid\ngrid.read_table('a').$0", "import grid.table as t\ndef f(a: t.Table):\n    a.add$0",
        "from grid import *\nwith read_table('a') as b:\n    b.add_row($0)",
        "import grid\nclass A(grid.Table):\n    def f(self):\n        self.$0", "def f(view):\n    view.sheet.$0",
        "import grid\ndef load() -> grid.Table: ...\nload().$0",
        "import grid\nclass A(grid.Table):\n    class B: ...\n    def f(self):\n        self.$0",
        "import grid\nclass A(grid.Table): ...\ngrid = A()\ngrid.$0", "import grid\ngrid.Book().first.$0",
        "from grid import (\r\n    Table as T,\r\n)\r\nT().$0"}) {
    EXPECT_THAT(at("main.py", clean_text(text)), HasSubstr(add_row)) << text;
  }
  EXPECT_THAT(at("main.py", "import grid\ngrid.styles.$0"), HasSubstr("def bold(text)"));
  EXPECT_THAT(at("main.py", "import grid\ngrid.$0"), AllOf(HasSubstr("class Table"), HasSubstr("def read_table")));
  EXPECT_THAT(at("main.py", "from grid import Table\nTable($0)"), HasSubstr("def __init__(self, title=None)"));
}

TEST_F(InstalledLibraries, OfPythonComeFromStubsTheActiveEnvironmentAndTheStandardLibrary) {
  install_grid("../active");
  install("../active", {{"pyvenv.cfg", "home = " + (project.root.parent_path() / "python/bin").string() + '\n'},
                        {"lib/python3.12/site-packages/grid/styles.pyi", "def bold(text: str) -> str: ...\n"}});
  install("../python/lib/python3.12", {{"shelve.py", "def open(filename, flag='c'):\n    pass\n"}});
  project.workspace.libraries->emplace("VIRTUAL_ENV", project.root.parent_path() / "active");
  EXPECT_THAT(at("main.py", "from grid.styles import bold\nbold($0"), HasSubstr("def bold(text: str) -> str"));
  EXPECT_THAT(at("main.py", "import shelve\nshelve.open($0"), HasSubstr("def open(filename, flag='c')"));
}

TEST_F(InstalledLibraries, OfNodeFollowExportsTypesAndLinks) {
  const std::string store = "node_modules/.pnpm/queue@1/node_modules";
  install(store,
          {{"queue/package.json",
            R"({"exports": {".": {"import": {"types": "./dist/main.d.ts"}}, "./tools/*": "./dist/*.js"}})"},
           {"queue/dist/main.d.ts", "export * from './queue.js';\nexport { make as default } from './queue.js';\n"},
           {"queue/dist/queue.d.ts",
            "import { Emitter } from 'emitter';\nexport declare class Queue<T> extends Emitter {\n  private size;\n  "
            "/**\n   * Adds a job.\n   */\n  push(job: T): void;\n}\nexport declare function make<T>(name: string): "
            "Promise<Queue<T>>;\n"},
           {"queue/dist/drain.d.ts", "declare function _drain(limit: number): void;\nexport { _drain as drain };\n"},
           {"emitter/index.d.ts", "export class Emitter {\n  once(name: string): this;\n}\n"}});
  std::filesystem::create_directory_symlink(project.root / store / "queue", project.root / "node_modules/queue");
  install("node_modules",
          {{"@acme/old/index.js", "exports.pad = function (text) {\n  return text;\n};\n"},
           {"@types/acme__old/index.d.ts", "export function pad(text: string, width: number): string;\n"},
           {"plain/package.json", R"({"main": "lib/plain"})"},
           {"plain/lib/plain.js", "function trim(text, side) {\n  return text;\n}\nmodule.exports = trim;\n"}});
  const std::string text = at("src/main.ts", "import open from 'queue';\nconst jobs = await open('a');\njobs.$0");
  EXPECT_THAT(text, AllOf(HasSubstr("push(job: T): void;  // Adds a job."), HasSubstr("once(name: string)"),
                          Not(HasSubstr("size"))));
  EXPECT_THAT(at("main.ts", "import { drain } from 'queue/tools/drain';\ndrain($0"),
              HasSubstr("function drain(limit: number)"));
  EXPECT_THAT(at("main.js", "const old = require('@acme/old');\nold.$0"),
              HasSubstr("pad(text: string, width: number)"));
  EXPECT_THAT(at("main.js", "const cut = require('plain');\ncut($0"), HasSubstr("function trim(text, side)"));
  EXPECT_THAT(at("A.vue", "<script setup>\nimport * as old from '@acme/old';\nold.pad($0\n</script>"),
              HasSubstr("pad(text: string"));
}

TEST_F(InstalledLibraries, OfGoComeFromTheModuleCacheOrVendor) {
  project.write("go.mod", "module example.com/app\n\nrequire (\n\texample.com/Acme/web/v2 v2.1.0 // indirect\n)\n");
  project.write(".gitignore", "vendor\n");
  install("../home/go/pkg/mod/example.com/!acme/web",
          {{"v2@v2.0.0/web.go", "package web\nfunc New(old int) {}\n"},
           {"v2@v2.1.0/web.go",
            "package web\ntype Server struct {\n\tGroup\n}\nfunc New() (*Server, error) {\n}\nfunc (s *Server) "
            "hidden() {}\n"},
           {"v2@v2.1.0/group.go",
            "package web\ntype Group struct{}\n// Get adds a route.\nfunc (g *Group) Get(path string) {\n}\n"}});
  install("vendor/example.com/go-pad", {{"pad.go", "package pad\nfunc Left(text string) string {\n}\n"}});
  const std::string start = "package main\nimport (\n\t\"example.com/Acme/web/v2\"\n\t\"example.com/go-pad\"\n)\n";
  for (const char* rest : {"func f() {\n\ts, err := web.New()\n\ts.$0", "func f(s *web.Server) {\n\ts.$0"})
    EXPECT_THAT(at("main.go", start + rest),
                AllOf(HasSubstr("func (g *Group) Get(path string)  // Get adds a route."), Not(HasSubstr("hidden"))));
  EXPECT_THAT(at("main.go", start + "var a = pad.$0"), HasSubstr("func Left(text string) string"));
}

TEST_F(InstalledLibraries, OfRustComeFromTheLockedVersion) {
  project.write("Cargo.lock", "[[package]]\nname = \"fast-find\"\nversion = \"1.2.0\"\nsource = \"registry+x\"\n");
  install("../home/.cargo/registry/src/index",
          {{"fast-find-1.1.0/src/lib.rs", "pub fn escape(old: u8) {}\n"},
           {"fast-find-1.2.0/src/lib.rs", "mod text;\npub use crate::text::{finder::Finder as Search, *};\n"},
           {"fast-find-1.2.0/src/text/mod.rs", "pub mod finder;\npub fn escape(text: &str) -> String {}\n"},
           {"fast-find-1.2.0/src/text/finder.rs",
            "pub struct Finder {\n    state: u8,\n}\nimpl Finder {\n    pub fn new(a: &str) -> Result<Self, Error> "
            "{}\n    /// Finds all.\n    #[inline]\n    pub fn all(&self) -> usize {}\n    fn hidden(&self) {}\n}\n"}});
  EXPECT_THAT(
      at("src/main.rs", "use fast_find::Search;\nfn f() {\n    let mut s = Search::new(\"a\").unwrap();\n    s.$0"),
      AllOf(HasSubstr("pub fn all(&self) -> usize"), HasSubstr("Finds all."), Not(HasSubstr("hidden"))));
  EXPECT_THAT(at("src/main.rs", "fn f() {\n    fast_find::escape($0"), HasSubstr("pub fn escape(text: &str)"));
}

TEST_F(InstalledLibraries, OfCComeFromTheBuildsFoldersAndTheSystem) {
  install("../sdk/include", {{"zip/zip.h", "#include \"core.h\"\n"},
                             {"zip/core.h",
                              "typedef struct {\n  int level;\n} zip_options;\nZIP_API int zip_open(const char "
                              "*path,\n    zip_options *options);\n"}});
  project.write("build/compile_commands.json", R"([{"directory": ")" + project.root.string() +
                                                   R"(", "arguments": ["cc", "-isystem", "../sdk/include"]}])");
  EXPECT_THAT(at("main.c", "#include <zip/zip.h>\nint a = zip_open($0"),
              HasSubstr("int zip_open(const char *path, zip_options *options);"));
  EXPECT_THAT(at("main.c", "#include <zip/zip.h>\nvoid f(zip_options *o) {\n  o->$0"), HasSubstr("int level;"));
  for (const char* typed : {"$0", "inotify_a$0", "inotify_add_watch($0"})
    EXPECT_THAT(at("main.c", std::string("#include <sys/inotify.h>\nint main() {\n  ") + typed),
                HasSubstr("int inotify_add_watch (int __fd"));
}

TEST_F(InstalledLibraries, ThatTheRepositoryUsesAreInThePackUntilTheyChange) {
  install_grid();
  project.write("report.py", "import grid\ndef f():\n    table = grid.Table()\n    table.add_row(1)\n");
  const Pack pack = project.pack(2000);
  EXPECT_THAT(shown(pack.pieces), AllOf(HasSubstr(add_row), Not(HasSubstr("def bold"))));
  EXPECT_THAT(project.working_set("main.py", "import grid\ngrid.Table().$0", 600, pack), Not(HasSubstr(add_row)));
  EXPECT_THAT(project.repository().review(pack).must_go, IsEmpty());
  install(".venv/lib/python3.12/site-packages", {{"grid/table.py", "class Table: ...\n"}});
  EXPECT_THAT(project.repository().review(pack).must_go, testing::ElementsAre(0));
  EXPECT_FALSE(project.repository().review(pack).holds_excluded_text);
}

TEST_F(InstalledLibraries, AreNotReadWhileAKeyWaits) {
  install_grid();
  Cursor cursor = project.open("main.py", "from grid import Table\ntable = Table()\ntable.$0");
  cursor.may_wait = false;
  EXPECT_THAT(project.repository().working_set(cursor, budget(600), {}), IsEmpty());
  project.repository().read_libraries(std::nullopt);
  EXPECT_THAT(shown(project.repository().working_set(cursor, budget(600), {})), HasSubstr(add_row));
}

TEST_F(InstalledLibraries, AreNotReadWhenTurnedOffOrExcluded) {
  install_grid();
  const std::string text = "from grid import Table\nTable().$0";
  project.write("report.py", "import grid\ngrid.Table().add_row(1)\n");
  const Pack pack = project.pack(2000);
  ASSERT_THAT(at("main.py", text), HasSubstr(add_row));
  project.write(".foretypeignore", "grid/\n");
  project.repository().recheck_rules();
  EXPECT_THAT(at("main.py", text), Not(HasSubstr("def ")));
  EXPECT_TRUE(project.repository().review(pack).holds_excluded_text);

  project.write(".foretypeignore", "");
  project.workspace.libraries.reset();
  project.restart();
  EXPECT_THAT(at("main.py", text), Not(HasSubstr("def ")));
  EXPECT_THAT(project.repository().review(pack).must_go, Not(IsEmpty()));
}

TEST_F(InstalledLibraries, LeadNowhereElseAndLeakNoSecret) {
  project.write(".gitignore", "private\n");
  install("private", {{"plan.ts", "export function plan(hidden: number) {}\n"},
                      {"plan.h", "int plan(int hidden);\n"},
                      {"plan.py", "def plan(hidden): ...\n"}});
  install("node_modules", {{"out/package.json", R"({"types": "../../private/plan.ts"})"},
                           {"keys/index.d.ts", "export const plan = \"" + fake_token() + "\";\n"}});
  install_grid();
  std::filesystem::create_directory_symlink(project.root / "private", project.root / "node_modules/linked");
  std::filesystem::create_symlink(project.root / "private/plan.py",
                                  project.root / ".venv/lib/python3.12/site-packages/linked.py");
  project.write("compile_commands.json",
                R"([{"directory": ")" + project.root.string() + R"(", "command": "cc -Iprivate a.c"}])");
  for (const char* module : {"out", "linked/plan", "keys/../../private/plan", "./private/plan"})
    EXPECT_THAT(at("main.ts", std::string("import { plan } from '") + module + "';\nplan($0"),
                Not(HasSubstr("hidden")));
  EXPECT_THAT(at("main.py", "from linked import plan\nplan($0"), Not(HasSubstr("hidden")));
  for (const std::string& header : {std::string("plan.h"), (project.root / "private/plan.h").string()})
    EXPECT_THAT(at("main.c", "#include <" + header + ">\nint a = plan($0"), Not(HasSubstr("hidden")));
  EXPECT_THAT(at("main.ts", "import { plan } from 'keys';\nplan($0"),
              AllOf(HasSubstr("const plan"), Not(HasSubstr(fake_token()))));
}

TEST_F(InstalledLibraries, ThatAreBrokenHugeOrCircularAreSkipped) {
  install("node_modules",
          {{"broken/package.json", "{ no"},
           {"odd/package.json", R"({"exports": 7, "main": [], "types": null})"},
           {"huge/index.d.ts", "export function f(): void;\n" + std::string(3 << 20, '\n')},
           {"loop/index.d.ts", "export * from './b';\nexport { f } from './b';\nexport class A extends A {}\n"},
           {"loop/b.d.ts", "export * from './index';\nexport { f } from './index';\n"},
           {"good/index.d.ts", "export function g(a: number): void;\n"}});
  std::string text = "import { g } from 'good';\nimport { A } from 'loop';\nnew A().x;\n";
  for (const char* module : {"broken", "odd", "huge", "loop"})
    text += std::string("import { f as ") + module + " } from '" + module + "';\n" + module + "();\n";
  EXPECT_THAT(at("main.ts", text + "g($0"), AllOf(HasSubstr("function g(a: number)"), Not(HasSubstr("function f"))));
}
}  // namespace
}  // namespace context_builder
