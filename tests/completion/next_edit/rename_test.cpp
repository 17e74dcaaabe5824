#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/completion/next_edit/editing.h"

namespace completion::next_edit {
namespace {
// `§` is where the user renames, `¤` is a use that must follow, and any other occurrence must stay.
struct RenameCase {
  const char* title;
  std::string old_name;
  Files files;
};

std::string with_all(std::string text, std::string_view mark, std::string_view name) {
  for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + name.size()))
    text.replace(at, mark.size(), name);
  return text;
}

Files spelled(Files files, std::string_view site, std::string_view uses) {
  for (auto& [name, text] : files) text = with_all(with_all(text, "§", site), "¤", uses);
  return files;
}

const std::vector<RenameCase> rename_cases{
    {"a parameter, its docstring and keyword arguments",
     "items",
     {{"a.py",
       "def total(§, tax):\n    \"\"\"Adds up the ¤.\"\"\"\n    # No items are free.\n    return sum(¤) + "
       "len(cart.items) + f(items=1), f\"{¤} items\"\n\n\ndef other(items):\n    return items\n"},
      {"b.py", "from a import total\n\nitems = []\ntotal(¤=items, tax=1)\n"}}},
    {"a variable that is assigned twice and shadowed",
     "count",
     {{"a.py",
       "count = 9\n\n\ndef f(rows):\n    § = 0\n    for row in rows:\n        ¤ = ¤ + 1\n    g = lambda count: count\n "
       "   h = [count for count in rows]\n    return ¤\n\n\nprint(count)\n"}}},
    {"a function, through imports",
     "load",
     {{"pkg/store.py",
       "__all__ = [\"¤\"]\n\n\ndef §(path):\n    return json.load(path)\n\n\ndef again():\n    return ¤(1)\n"},
      {"pkg/one.py", "from .store import (\n    ¤,\n)\n\n¤(2)\n"},
      {"two.py", "from pkg import store\n\nstore.¤(3)\n"},
      {"three.py", "from json import load\n\nload(4)\n"},
      {"four.py", "def load():\n    pass\n\n\nload()\n"}}},
    {"from a use to the declaration",
     "fetch_rows",
     {{"a.py", "def ¤():\n    pass\n"}, {"b.py", "from a import ¤\n\n§()\n¤()\n"}}},
    {"a method, and not another class's",
     "close",
     {{"a.py",
       "class Pool:\n    def §(self):\n        pass\n\n    def end(self, file):\n        file.close()\n        "
       "self.¤()\n\n\nclass Door:\n    def close(self):\n        self.close()\n"},
      {"b.py", "from a import Pool\n\np = Pool()\np.¤()\nsocket.close()\n"}}},
    {"a field",
     "retry_count",
     {{"a.py", "class Job:\n    def __init__(self, retry_count):\n        self.§ = retry_count\n"},
      {"b.py", "print(job.¤)\n"}}},
    {"a name in another script", "größe", {{"a.py", "def f(§):\n    return \"größe\", ¤, größer\n"}}},
    {"a word of a comment, which renames nothing",
     "size",
     {{"a.ts", "/**\n * @param § the size\n */\nexport function other(size: number) {\n  return size;\n}\n"}}},
    {"a TypeScript parameter",
     "size",
     {{"a.ts",
       "/**\n * @param ¤ how many\n */\nexport function make(§: number): Box {\n  if (ok) {\n    const size = 2;\n    "
       "use(size);\n  }\n  list.map((size) => size + 1);\n  return { size: ¤, label: `${¤} size`, area: box.size "
       "};\n}\n"}}},
    {"an exported class",
     "Cart",
     {{"src/cart.ts", "export class § {\n  static of(): ¤ {\n    return new ¤();\n  }\n}\n"},
      {"src/main.ts", "import {\n  ¤,\n  other,\n} from './cart';\n\nconst c: ¤ = ¤.of();\n"},
      {"src/shop.ts", "import { Cart } from 'library';\n\nnew Cart();\n"}}},
    {"an interface's property",
     "maxAge",
     {{"a.ts", "export interface Options {\n  §?: number\n}\n\nexport const read = (o: Options) => o.¤\n"},
      {"b.ts", "read({ ¤: 3 })\n"}}},
    {"a Go function and its comment",
     "Parse",
     {{"conf/a.go", "package conf\n\n// ¤ reads a file.\nfunc §(name string) error {\n\treturn url.Parse(name)\n}\n"},
      {"conf/b.go", "package conf\n\nfunc f() { ¤(\"\") }\n"},
      {"main.go", "package main\n\nfunc main() {\n\tconf.¤(\"a\")\n\tflag.Parse()\n}\n"}}},
    {"a Go variable",
     "err",
     {{"a.go",
       "package a\n\nfunc f() error {\n\tn, § := g()\n\tif err := h(); err != nil {\n\t\treturn err\n\t}\n\tm, ¤ := "
       "g()\n\treturn ¤\n}\n\nfunc k(err error) { use(err) }\n"}}},
    {"a Rust variable that is shadowed",
     "text",
     {{"src/a.rs", "fn f() {\n    let § = read();\n    let text = ¤.trim();\n    show(text);\n}\n"}}},
    {"a Rust field, and not the method",
     "line_count",
     {{"src/a.rs",
       "pub struct Doc {\n    §: usize,\n}\n\nimpl Doc {\n    fn line_count(&self) -> usize {\n        self.¤\n    }\n "
       "   fn of(n: usize) -> Doc {\n        Doc { ¤: n }\n    }\n}\n\nfn g(d: Doc) { d.line_count(); }\n"}}},
    {"a C++ function in a header and a source",
     "area_of",
     {{"a.h", "int §(int side);\n"},
      {"a.cpp", "#include \"a.h\"\n\nint ¤(int side) {\n  return side * side;\n}\n"},
      {"b.cpp", "int main() {\n  return ¤(2);\n}\n"}}},
    {"a C++ member",
     "size_",
     {{"a.h",
       "class Box {\n public:\n  int size() const { return ¤; }\n\n private:\n  int § = 0;\n};\n\nclass Bag {\n  int "
       "size_;\n  int f() { return size_; }\n};\n"},
      {"a.cpp", "void Box::grow() {\n  ++¤;\n}\n"}}},
    {"a C++ member, from a use",
     "log_",
     {{"a.h", "struct Book {\n  Log ¤;\n};\n"}, {"a.cc", "void Book::add() {\n  §.add();\n  ¤.end();\n}\n"}}},
    {"a C++ base class",
     "Base",
     {{"a.h", "struct § {\n};\n"}, {"a.cc", "struct A : public B,\n           public ¤ {\n};\n"}}},
    {"Rust's format strings",
     "count",
     {{"a.rs", "fn f() {\n    let § = 1;\n    println!(\"{¤} {¤:?} count {{count}}\");\n}\n"}}},
    {"JSX",
     "count",
     {{"a.tsx",
       "function A() {\n  const [§, set] = useState(0)\n  return <B count={¤}>{¤} count, {a > ¤}<br /></B>\n}\n"}}},
    {"a Lua parameter", "count", {{"a.lua", "local function f(§)\n  return { count = ¤ }, t.count\nend\n"}}},
    {"a Lua module's function", "count", {{"a.lua", "local M = {}\n\nfunction M.§()\nend\n\nM.¤()\n"}}},
    {"PHP's variables", "count", {{"a.php", "<?php\nfunction f($§) {\n    return $¤ + count($x) . \"$¤\";\n}\n"}}},
    {"a shell variable", "count", {{"a.sh", "f() {\n  local §=1\n  echo \"$¤\" ${¤} count $((¤ + 1))\n}\n"}}},
    {"the second variable of a C declaration",
     "count",
     {{"a.c", "int f(void) {\n  int a = 1, § = 2;\n  return ¤;\n}\nint g(void) {\n  return count;\n}\n"}}},
    {"a Java parameter that hides a field",
     "name",
     {{"A.java",
       "class A {\n    private String name;\n\n    void set(String §) {\n        this.name = ¤;\n    }\n\n    String "
       "get() {\n        return name;\n    }\n}\n"}}},
};

TEST(NextEditRename, ReachesEveryUseAndNothingElse) {
  for (const auto& [title, old_name, marked] : rename_cases) {
    Editing editing(spelled(marked, old_name, old_name));
    for (const auto& [name, text] : spelled(marked, "brand_new", old_name)) {
      if (text != editing.files[name]) editing.set(name, text);
    }
    EXPECT_EQ(editing.accept_all(), spelled(marked, "brand_new", "brand_new")) << title;
  }
}

TEST(NextEditRename, FollowsANameThatIsDeletedAndTypedKeyByKey) {
  Editing editing(Files{{"a.py", "def f(count):\n    return count\n"}});
  editing.replace("a.py", "count", "");
  for (const std::string typed : {"t", "to", "tox", "to", "tot"})
    editing.set("a.py", "def f(" + typed + "):\n    return count\n");
  EXPECT_EQ(editing.offered(), "    return tot");
}

TEST(NextEditRename, FollowsASecondRenameOfTheSameName) {
  Editing editing(Files{{"a.py", "def f(one):\n    g(one)\n    h(one)\n"}});
  editing.replace("a.py", "one", "two");
  editing.accept(*editing.ask().offer);
  editing.replace("a.py", "two", "three");
  EXPECT_EQ(editing.accept_all().at("a.py"), "def f(three):\n    g(three)\n    h(three)\n");
}

TEST(NextEditRename, ReachesNamesakesOnceTheUserHasChangedOne) {
  Editing editing(
      Files{{"a.py",
             "def f(row_no):\n    g(row_no)\n\n\ndef h(row_no):\n    pass\n\n\ndef i(row_no):\n    return row_no\n"}});
  editing.replace("a.py", "row_no", "line");
  EXPECT_THAT(editing.accept_all().at("a.py"), testing::HasSubstr("g(line)\n\n\ndef h(row_no)"));
  editing.replace("a.py", "row_no", "line");
  EXPECT_THAT(editing.accept_all().at("a.py"), testing::Not(testing::HasSubstr("row_no")));
}

TEST(NextEditRename, KeepsTheKeyOfAShorthand) {
  Editing editing(Files{{"a.js", "function f(id) {\n  return { id, x };\n}\n"}});
  editing.replace("a.js", "id", "key");
  EXPECT_EQ(editing.offered(), "  return { id: key, x };");
}

TEST(NextEditRename, IsNoSwitchToAnotherNameAndNoCopy) {
  const std::string text = "def f(left, right):\n    g(left)\n    h(left)\n\n\ndef f(left):\n    pass\n\n\nf(1)\n";
  for (const auto& [from, to] : {std::pair{"g(left)", "g(right)"},
                                 {"g(left)", "g(rig)"},
                                 {"g(left)", "g(None)"},
                                 {"def f(left):", "def copy(left):"}}) {
    Editing editing(Files{{"a.py", text}});
    editing.replace("a.py", from, to);
    EXPECT_EQ(editing.offered(), "") << to;
  }
}

TEST(NextEditRename, StaysInItsFileWhenAsked) {
  Editing editing(Files{{"a.py", "def load_all():\n    pass\n"}, {"b.py", "from a import load_all\n"}});
  editing.replace("a.py", "load_all", "read_all");
  editing.request.may_leave_file = false;
  EXPECT_EQ(editing.offered(), "");
  editing.request.may_leave_file = true;
  EXPECT_EQ(editing.offered(), "b.py: from a import read_all");
}

// Functions that share their variables' names: renaming one, at any occurrence, changes just that function.
RC_GTEST_PROP(NextEditRename, ChangesExactlyOneScope, ()) {
  const int functions = *rc::gen::inRange(1, 5);
  const int chosen = *rc::gen::inRange(0, functions);
  std::string marked;
  for (int function = 0; function < functions; ++function) {
    const std::string name = function == chosen ? "¤" : "value";
    marked += with_all("def f" + std::to_string(function) + "(@):\n", "@", name);
    for (int line = *rc::gen::inRange(1, 5); line > 0; --line) {
      marked += with_all(
          *rc::gen::element<std::string>("    g(@, 'value')\n", "    @ += o.value\n", "    if x:\n        h(value=@)\n",
                                         "    y = [\n        @,\n    ]\n", "    z = lambda value: value\n"),
          "@", name);
    }
  }
  std::vector<std::size_t> uses;
  for (std::size_t at = marked.find("¤"); at != std::string::npos; at = marked.find("¤", at + 1)) uses.push_back(at);
  Editing editing(Files{{"a.py", with_all(marked, "¤", "value")}});
  editing.set("a.py",
              with_all(std::string(marked).replace(*rc::gen::elementOf(uses), std::string("¤").size(), "amount"), "¤",
                       "value"));
  RC_ASSERT(editing.accept_all().at("a.py") == with_all(marked, "¤", "amount"));
}
}  // namespace
}  // namespace completion::next_edit
