// Each language gives definitions, references and imports, and they lead from a cursor to the right file.
#include <algorithm>
#include <set>

#include "context_builder/syntax/parse.h"
#include "context_builder/syntax/skim.h"
#include "context_builder/syntax/source.h"
#include "context_builder/syntax/statement.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
struct Sample {
  std::string language;
  std::string library_path;
  std::string library;
  std::string definitions;  // of the library; `Type.member`
  std::string user_path;
  std::string user;
  std::string import;     // the user's first
  std::string signature;  // of `area`, which the user calls
};

const std::vector<Sample>& samples() {
  static const std::string typescript =
      "export interface Shape {\n  width: number;\n  grow(by: number): void;\n}\nexport type Id = string;\n"
      "export class Box {\n  size = 1;\n  fill(): void {\n    const local = 1;\n  }\n}\n"
      "export const area = (shape: Shape): number => {\n  return 1;\n};\n";
  static const std::vector<Sample> all = {
      {"shellscript", "lib/shapes.sh", "UNIT=1\narea() {\n  local side=$1\n}\n", "UNIT area", "main.sh",
       "source \"$(dirname \"$0\")/lib/shapes.sh\"\narea 2\n", "$(dirname \"$0\")/lib/shapes.sh", "area() {"},
      {"c", "lib/shapes.c",
       "#define UNIT 1\nstruct shape {\n  int width;\n};\ntypedef int id;\nstatic char *area(struct shape *s) {\n"
       "  int local = 0;\n  return 0;\n}\n",
       "UNIT shape shape.width id area", "main.c", "#include \"lib/shapes.c\"\nint main() { area(0); }\n",
       "lib/shapes.c", "static char *area(struct shape *s) {"},
      {"cpp", "lib/shapes.h",
       "namespace geo {\nclass Shape {\n public:\n  Shape();\n  const int& width() const;\n  int a, b;\n};\n"
       "using Id = int;\ntemplate <typename T>\nT area(const Shape& shape);\n"
       "inline const int& Shape::width() const { int local = 0; return a; }\n}\n",
       "Shape Shape.Shape Shape.width Shape.a Shape.b Id area width", "main.cpp",
       "#include <lib/shapes.h>\nint main() { geo::area({}); }\n", "lib/shapes.h", "T area(const Shape& shape);"},
      {"csharp", "lib/Shapes.cs",
       "namespace Lib;\npublic class Shapes\n{\n    public int Width { get; set; }\n    public static int area(int "
       "side)\n"
       "    {\n        return side;\n    }\n}\n",
       "Shapes Shapes.Width Shapes.area", "Main.cs",
       "using Lib.Shapes;\nclass Main { void Run() { Shapes.area(2); } }\n", "Lib.Shapes",
       "public static int area(int side)"},
      {"go", "lib/shapes.go",
       "package lib\n\nconst Unit = 1\n\ntype Shape struct {\n\tWidth int\n}\n\nfunc (s *Shape) area() int {\n"
       "\tvar local = 1\n\treturn local\n}\n",
       "Unit Shape Shape.Width area", "main.go",
       "package main\n\nimport \"example.com/app/lib\"\n\nfunc main() { lib.New().area() }\n", "example.com/app/lib",
       "func (s *Shape) area() int {"},
      {"java", "src/lib/Shapes.java",
       "package lib;\npublic class Shapes {\n  int width;\n  public static int area(int side) {\n    return side;\n  "
       "}\n}\n",
       "Shapes Shapes.width Shapes.area", "src/app/Main.java",
       "import lib.Shapes;\nclass Main { void run() { Shapes.area(2); } }\n", "lib.Shapes",
       "public static int area(int side) {"},
      {"javascript", "lib/shapes.js",
       "class Shape {\n  grow(by) {}\n}\nfunction area(shape) {\n  const local = 1;\n}\n"
       "test(() => {\n  const hidden = 1;\n});\n",
       "Shape Shape.grow area", "main.js", "const shapes = require('./lib/shapes');\nshapes.area(2);\n", "./lib/shapes",
       "function area(shape) {"},
      {"php", "Lib/Shapes.php",
       "<?php\nnamespace Lib;\nclass Shapes {\n  const UNIT = 1;\n  public static function area($side) {\n"
       "    return $side;\n  }\n}\n",
       "Shapes Shapes.UNIT Shapes.area", "main.php", "<?php\nuse Lib\\Shapes;\nShapes::area(2);\n", "Lib\\Shapes",
       "public static function area($side) {"},
      {"python", "lib/shapes.py",
       "UNIT = 1\nclass Shape:\n    width: int = 0\n    def grow(self):\n        local = 1\n"
       "def area(shape,\n         unit):\n    # half\n    return 1\n",
       "UNIT Shape Shape.width Shape.grow area", "main.py", "from lib import shapes\nshapes.area(2)\n", "lib.shapes",
       "def area(shape,\n         unit):"},
      {"ruby", "lib/shapes.rb", "module Shapes\n  UNIT = 1\n  def self.area(side)\n    side\n  end\nend\n",
       "Shapes Shapes.UNIT Shapes.area", "main.rb", "require_relative 'lib/shapes'\nputs 'x'\nShapes.area(2)\n",
       "lib/shapes", "def self.area(side)"},
      {"rust", "src/shapes.rs",
       "pub struct Shape {\n    width: u32,\n}\nimpl Shape {\n    pub(crate) fn area(&self) -> u32 {\n        1\n    "
       "}\n}\n",
       "Shape Shape.width Shape Shape.area", "src/main.rs",
       "use crate::shapes::Shape;\nfn run(s: Shape) { s.area(); }\n", "crate::shapes::Shape",
       "pub(crate) fn area(&self) -> u32 {"},
      {"typescriptreact", "lib/index.tsx", typescript + "export function View() {\n  return <b>hi</b>;\n}\n",
       "Shape Shape.width Shape.grow Id Box Box.size Box.fill area View", "main.tsx",
       "import { area } from './lib';\nconst x = <i>{area(2)}</i>;\n", "./lib",
       "export const area = (shape: Shape): number => {"},
      {"typescript", "lib/shapes.ts", typescript, "Shape Shape.width Shape.grow Id Box Box.size Box.fill area",
       "main.ts", "import * as shapes from './lib/shapes.js';\nshapes.area(2);\n", "./lib/shapes.js",
       "export const area = (shape: Shape): number => {"},
      {"dart", "lib/shapes.dart",
       "class Shape {\n  int width = 0;\n  void grow(int by) {\n    var local = 1;\n  }\n}\nint area(Shape shape) {\n  "
       "return 1;\n}\n",
       "Shape Shape.width Shape.grow area", "main.dart", "import 'lib/shapes.dart';\nvoid main() { area(2); }\n",
       "lib/shapes.dart", "int area(Shape shape) {"},
      {"elixir", "lib/shapes.ex",
       "defmodule Shapes do\n  def area(side) when side > 0 do\n    side * side\n  end\n  defp unit, do: 1\nend\n",
       "Shapes Shapes.area Shapes.unit", "lib/main.ex", "alias Shapes\nShapes.area(2)\n", "Shapes",
       "def area(side) when side > 0 do"},
      {"kotlin", "lib/Shapes.kt",
       "package lib\n\nclass Shapes {\n  val width = 1\n  fun area(side: Int): Int {\n    val local = 1\n    return "
       "side\n  }\n}\n",
       "Shapes Shapes.width Shapes.area", "Main.kt", "import lib.Shapes\n\nfun main() {\n  Shapes().area(2)\n}\n",
       "lib.Shapes", "fun area(side: Int): Int {"},
      {"lua", "lib/shapes.lua",
       "local M = {}\nfunction M.area(side)\n  local square = side * side\n  return square\nend\nM.grow = "
       "function(by)\n  return by\nend\nreturn M\n",
       "M area grow", "main.lua", "local shapes = require('lib.shapes')\nshapes.area(2)\n", "lib.shapes",
       "function M.area(side)"},
      {"makefile", "lib/shapes.mk", "UNIT = 1\narea = $(UNIT)\nclean:\n\trm app\n", "UNIT area clean", "Makefile",
       "include lib/shapes.mk\nall: $(area)\n", "lib/shapes.mk", "area = $(UNIT)"},
      {"scala", "lib/Shapes.scala",
       "package lib\nobject Shapes {\n  val unit = 1\n  def area(side: Int): Int = {\n    val local = 1\n    side\n  "
       "}\n}\n",
       "Shapes Shapes.unit Shapes.area", "Main.scala", "import lib.Shapes\nval x = Shapes.area(2)\n", "lib.Shapes",
       "def area(side: Int): Int = {"},
      {"sql", "shapes.sql", "CREATE TABLE area (\n  side int\n);\n", "area", "main.sql", "SELECT side FROM area;\n", "",
       "CREATE TABLE area (\n  side int\n);"},
      {"svelte", "lib/Shapes.svelte",
       "<script context=\"module\">\n  export function area(side) {\n    return side;\n  }\n</script>\n<p>hi</p>\n",
       "area", "Main.svelte", "<script>\n  import { area } from './lib/Shapes.svelte';\n  area(2);\n</script>\n",
       "./lib/Shapes.svelte", "export function area(side) {"},
      {"swift", "Shapes.swift",
       "struct Shape {\n  var width = 1\n  init() {}\n  func area(of side: Int) -> Int {\n    let local = 1\n    "
       "return side\n  }\n}\n",
       "Shape Shape.width Shape.init Shape.area", "main.swift", "import Foundation\nShape().area(of: 2)\n",
       "Foundation", "func area(of side: Int) -> Int {"},
      {"terraform", "shapes.tf", "variable \"area\" {\n  type = number\n}\n", "area area.type", "main.tf",
       "locals {\n  size = var.area\n}\n", "", "variable \"area\" {"},
      {"vue", "lib/Shapes.vue",
       "<template><p>hi</p></template>\n<script lang=\"ts\">\nexport function area(side: number) {\n  return "
       "side;\n}\n</script>\n",
       "area", "Main.vue", "<script setup>\nimport { area } from './lib/Shapes.vue';\narea(2);\n</script>\n",
       "./lib/Shapes.vue", "export function area(side: number) {"},
      {"zig", "lib/shapes.zig",
       "pub const Shape = struct {\n    width: u32,\n    pub fn area(self: Shape) u32 {\n        const local = 1;\n    "
       "    return local;\n    }\n};\n",
       "Shape Shape.width Shape.area", "main.zig",
       "const shapes = @import(\"lib/shapes.zig\");\nconst x = shapes.Shape.area(s);\n", "lib/shapes.zig",
       "pub fn area(self: Shape) u32 {"},
  };
  return all;
}

std::string listed(const Outline& outline) {
  std::string names;
  for (const Definition& definition : outline.definitions) {
    if (!names.empty()) names += ' ';
    if (definition.parent) names.append(outline.definitions[*definition.parent].name.spelling).append(".");
    names += definition.name.spelling;
  }
  return names;
}

TEST(Languages, EachGivesDefinitionsReferencesAndImportsThatLeadToTheSignature) {
  std::set<const TSLanguage*> grammars;
  for (const languages::Language& language : languages::all()) {
    if (!language.family.empty()) grammars.insert(language.grammar.load());
  }
  ASSERT_EQ(samples().size(), grammars.size());
  for (const Sample& sample : samples()) {
    SCOPED_TRACE(sample.language);
    const Source library(sample.library_path, "", shared(sample.library));
    const Source user(sample.user_path, "", shared(sample.user));
    EXPECT_EQ(library.language->name(), sample.language);
    EXPECT_EQ(listed(library.outline()), sample.definitions);
    EXPECT_EQ(user.outline().imports, sample.import.empty() ? std::vector<std::string>() : std::vector{sample.import});
    EXPECT_THAT(user.outline().references, testing::Contains(testing::Field(&Name::spelling, "area")));
    if (!library.language->grammar.is_rough) {
      EXPECT_THAT(listed(outline_by_lines(library.lines)), HasSubstr("area"));
    }

    // The same definitions in a file that is not imported must lose.
    Project project(
        {{sample.library_path, sample.library}, {"aside/decoy" + library.file.extension().string(), sample.library}});
    Cursor cursor{project.root / sample.user_path, shared(sample.user), sample.user.rfind("area")};
    const std::string text = shown(project.repository().working_set(cursor, budget(50), {}));
    EXPECT_THAT(text, testing::StartsWith("# " + sample.library_path));
    EXPECT_THAT(text.substr(0, text.find("# aside")), HasSubstr(sample.signature));
  }
}

TEST(Languages, AnyOtherIsReadByLines) {
  Project project({{"shapes.jl", "function M.area(side)\n  return side * side\nend\n"},
                   {"notes.md", "The class of all shapes.\n"}});
  const std::string text = project.working_set("main.jl", "print(shapes.area($0");
  EXPECT_THAT(text, HasSubstr("function M.area(side)\n  return side * side\nend\n"));
  EXPECT_THAT(text, Not(HasSubstr("notes.md")));
  EXPECT_THAT(project.packed(), HasSubstr("# notes.md\nThe class of all shapes.\n"));
}

TEST(Languages, NamesInAnyScriptAreNames) {
  Project project({{"геометрия.py", functions("other", 30) + "def площадь(сторона):\n    return 1\n"}});
  EXPECT_THAT(project.working_set("main.py", "unit = \"μs 😀\" + площадь($0", 40), HasSubstr("def площадь(сторона):"));
}

TEST(Languages, OnlyANameInCapitalsIsANotice) {
  EXPECT_TRUE(languages::is_prose_or_data("LICENSE-2"));
  EXPECT_FALSE(languages::is_prose_or_data("build"));
  EXPECT_FALSE(languages::is_prose_or_data("сборка"));
}

TEST(Parsing, GivesUpAtItsTimeLimit) {
  const std::string text = functions("work", 2000);
  EXPECT_FALSE(parse_outline(*languages::with_grammar("a.py"), text, Lines(text), std::chrono::microseconds(1)));
}

TEST(Parsing, HalfTypedAndDeeplyNestedFilesStillGiveTheirDefinitions) {
  std::string text = "function first(a) {\n  return a;\n}\nconst nest = ";
  for (int level = 0; level < 20'000; ++level) text += "([{a:<\n";
  EXPECT_THAT(listed(Source("a.ts", "a.ts", shared(text)).outline()), HasSubstr("first"));
}

TEST(Parsing, NoGrammarFailsOnDeepNesting) {
  for (const languages::Language& language : languages::all()) {
    if (language.grammar.load == nullptr) continue;
    for (const std::string_view level :
         {"> ", ">", "- ", "? ", "<a>", "\"${", "\"#{", "\"\\(", "<<A\n", "$$a", "[", "/*", "if a:\n"}) {
      std::string text;
      std::string staircase;
      for (std::size_t depth = 0; depth < 1100; ++depth) text += level;
      for (std::size_t depth = 0; depth < 300; ++depth) staircase.append(depth, ' ').append(level).append("a:\n");
      for (const std::string& nested : {text, staircase})
        EXPECT_NO_THROW(static_cast<void>(is_whole(language, nested, 0, nested.size())));
    }
  }
}

TEST(Skim, KnowsDeclarationsFromUses) {
  const auto name_in = [](std::string_view line) { return skim_line(line).value_or(Declared{}).name; };
  EXPECT_EQ(name_in("std::vector<std::pair<int, int>> Grid::cells(int row) {"), "cells");
  EXPECT_EQ(name_in("class SHAPES_EXPORT Shape final : public Base {"), "Shape");
  EXPECT_EQ(name_in("enum class Side : int {"), "Side");
  EXPECT_EQ(name_in("  async fetchAll<T>(url: string): Promise<T> {"), "fetchAll");
  EXPECT_EQ(name_in("export const limit: number = 3"), "limit");
  EXPECT_EQ(name_in("struct node *find_node(int key);"), "find_node");
  for (const std::string_view use : {"  return area(x);", "  std::sort(a, b);", "  total = area(x)", "  if (x) {",
                                     "  shape->grow(2);", "class Shape;", "// class Shape", "  it('adds', () => {"}) {
    EXPECT_EQ(name_in(use), "") << use;
  }
}
}  // namespace
}  // namespace context_builder
