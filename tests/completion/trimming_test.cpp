// Where suggestions end and how they fit, language by language. The model's text arrives a byte at a time.
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <vector>

#include "completion/suggest/trimming/remainder.h"
#include "completion/suggest/trimming/trim.h"
#include "completion/text.h"
#include "languages/language.h"
#include "languages/lexer.h"

namespace completion::trimming {
namespace {
// `$0` is the cursor. In `says`, `$!` is where decoding must have stopped.
struct Case {
  std::string file;
  std::string text;
  std::string says;
  std::string accepted;
  Multiline multiline = Multiline::automatic;
};

std::size_t take_mark(std::string& text, std::string_view mark) {
  const std::size_t found = text.find(mark);
  if (found != none) text.erase(found, mark.size());
  return found;
}

Spot spot_of(const std::string& file, std::string text) {
  const std::size_t cursor = take_mark(text, "$0");
  return {{file, "", std::make_shared<const std::string>(text)}, file, cursor};
}

std::string with_cursor(const Spot& spot) { return std::string(*spot.document.text).insert(spot.offset, "$0"); }

// Also checks that no partial suggestion is taken back.
Suggestion decode(const Spot& spot, std::string says, Multiline multiline, Model last = Model::finished) {
  const std::size_t stop = take_mark(says, "$!");
  Trimmer trimmer(spot.document, spot.offset, {multiline});
  Trimmed trimmed;
  std::size_t size = 0;
  while (!trimmed.is_final) {
    const Suggestion before = trimmed.suggestion;
    trimmed = ++size > says.size() ? trimmer.trim(says, last) : trimmer.trim(says.substr(0, size), Model::writing);
    EXPECT_TRUE(trimmed.suggestion.text.starts_with(before.text)) << before.text << "\nbecame\n"
                                                                  << trimmed.suggestion.text;
    EXPECT_TRUE(before.text.empty() || before.end == trimmed.suggestion.end);
  }
  EXPECT_LE(size, stop);
  return leaving_closers(trimmed.suggestion, *spot.document.text);
}

void check(const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    SCOPED_TRACE(each.file + "\n" + each.text + "\nthe model says\n" + each.says);
    const Spot spot = spot_of(each.file, each.text);
    EXPECT_EQ(with_cursor(after_accepting(decode(spot, each.says, each.multiline), spot)), each.accepted);
  }
}

// For cases in which the suggestion is a start of the model's text: `$0` in `says` is where it ends.
void check_ends(const std::vector<Case>& cases) {
  for (Case each : cases) {
    const std::size_t end = take_mark(each.says, "$0");
    each.accepted = std::string(each.text).insert(each.text.find("$0"), each.says.substr(0, end));
    check({each});
  }
}

TEST(Extent, AWholeStatementIsOneLineAndDecodingStopsWithIt) {
  check_ends({
      {"a.py", "def f():\n    x = $0\n", "1$0\n$!    y = 2\n"},
      {"a.py", "x = 1  $0\n", "# note:$0\n$!    y\n"},
      {"a.py", "x = $0\n", "'{'$0\n$!    y\n"},
      {"a.py", "f(\n    a,\n    $0\n)\n", "b,$0\n$!    c,\n"},
      {"a.py", "try:\n    a()\n    b$0\n", "()$0\n$!    c()\n"},
      {"a.c", "int f() {\n  int x = $0\n}\n", "'{';$0\n$!    y();\n"},
      {"a.cpp", "class A {\n public:\n  int $0\n};\n", "x;  // {$0\n$!  int y;\n"},
      {"a.cs", "class A {\n    public int $0\n}\n", "X { get; set; }$0\n$!    int y;\n"},
      {"a.go", "func f() {\n\tx := $0\n}\n", "g()$0\n$!\t\ty()\n"},
      {"a.java", "class A {\n  void f() {\n    g($0\n  }\n}\n", ");$0\n$!    h();\n"},
      {"a.js", "function f() {\n  const r = $0\n}\n", "/[({]/$0\n$!  g()\n"},
      {"a.php", "<?php\nfunction f() {\n    $x = $0\n}\n", "1; # {$0\n$!    g();\n"},
      {"a.rb", "class A\n  def f\n    x = 1 $0\n  end\nend\n", "if y$0\n$!    z\n"},
      {"a.rs", "fn f<'a>(x: &'a str) {\n    let y = $0\n}\n", "g::<'a>(x);$0\n$!    h();\n"},
      {"a.sh", "if a; then\n  echo $0\nfi\n", "$# do$0\n$!  b\n"},
      {"a.ts", "const x: $0\n", "number = 1$0\n$!let y\n"},
      {"a.tsx", "const x = $0\n", "<p>don't</p>;$0\n$!let y\n"},
      {"a.md", "Steps$0\n", ":$0\n$!  - one\n"},
  });
}

TEST(Extent, AnUnfinishedStatementIsFollowedToItsEnd) {
  check_ends({
      {"a.py", "def $0\n", "f(a,\n      b):\n    x = g(\n        1)\n\n    return x$0\n\n\ndef $!g():\n"},
      {"a.py", "if $0\n", "a:  # why\n    b()\nelse:\n    c()$0\nelsewhere($!)\n"},
      {"a.py", "def $0\n", "f():\n    s = '''\nmargin\n'''\n# off\n    return s$0\n# next\ng($!)\n"},
      {"a.py", "x = $0\n", "[\n    0,\n    0,\n    0,\n]$0\n$!y = 1\n"},
      {"a.py", "@$0\n", "cache\ndef f():\n    pass$0\nx $!= 1\n"},
      {"a.c", "int f($0\n", "void)\n{\n#if A\n  g(\"}\");\n#endif\nout:\n  return 1;\n}$0\n$!int g;\n"},
      {"a.c", "void f() {\n  if ($0\n}\n", "a)\n    g();$0\n  h($!);\n"},
      {"a.cpp", "class $0\n", "A {\npublic:\n  int x = R\"(\n}\n)\";\n};$0\n$!int y;\n"},
      {"a.cpp", "namespace {\nvoid $0\n}  // namespace\n", "f() {\n  g();\n}$0\n$!int y;\n"},
      {"a.cs", "class A\n{\n    void $0\n}\n", "F()\n    {\n        G();\n    }$0\n$!    int y;\n"},
      {"a.cs", "void F()\n{\n    if $0\n}\n",
       "(a)\n    {\n        B();\n    }\n    else\n    {\n        C();\n    }$0\n    D($!);\n"},
      {"a.go", "func f() {\n\tswitch $0\n}\n", "x {\n\tcase 1:\n\t\tg(`\n}`)\n\t}$0\n$!\th()\n"},
      {"a.java", "class A {\n  void $0\n}\n", "f() {\n    /* } */\n    g();\n  }$0\n$!  int y;\n"},
      {"a.js", "run($0\n", "() => {\n  g(`\n}`);\n});$0\n$!h();\n"},
      {"a.js", "s = `${'`'}`;\nif $0\n", "(a) {\n  b();\n}$0\nh($!);\n"},
      {"a.js", "const x = $0\n", "a +\n  b;$0\nh($!);\n"},
      {"a.php", "<?php\n$x = $0\n", "<<<END\n}\nEND;$0\n$!g();\n"},
      {"a.rb", "class A\n  def $0\nend\n", "f(x)\n    if x\n      g\n    end\n  rescue E\n    h\n  end$0\n$!  def g\n"},
      {"a.rb", "list.each $0\n", "do |x|\n  puts x\nend$0\n$!puts 1\n"},
      {"a.rs", "fn $0\n", "f<'a>(x: &'a str) -> char {\n    '}'\n}$0\n$!fn g() {}\n"},
      {"a.sh", "for $0\n", "f in *\ndo\n  cat <<EOF\ndone\nEOF\ndone$0\n$!ls\n"},
      {"a.sh", "case $0\n", "$1 in\n  a) b ;;\n  *) c ;;\nesac$0\n$!ls\n"},
      {"a.ts", "interface $0\n", "A {\n  x: number;\n}$0\n$!let y;\n"},
      {"a.tsx", "const x = (\n  <ul>\n    <$0\n  </ul>\n);\n", "li>\n      it's\n    </li>$0\n    <l$!i>\n"},
  });
}

TEST(Extent, WithoutAGrammarGoesByBracketsAndIndentation) {
  check_ends({
      {"a.jl", "function $0\n", "f()\n  g()\nend$0\nh($!)\n"},
      {"a.jl", "x = $0\n", "1$0\ny $!= 2\n"},
      {"a.groovy", "def $0\n", "f() {\n    g(\"}\")\n}$0\n$!def g() {}\n"},
      {"a.yaml", "jo$0\n", "bs:\n  a: 1$0\nother:$! 2\n"},
      {"a.html", "<$0\n", "ul>\n  <li>a</li>\n</ul>$0\n<p$!>\n"},
      {"Untitled-1", "when $0\n", "ready\n  go$0\nstop $!now\n"},
  });
}

TEST(Extent, AnEmptyBodyIsFilledAndNoMore) {
  check_ends({
      {"a.py", "def f(a,\n      b):\n    \"\"\"Doc.\n\n    More.\"\"\"\n    # Now.\n    $0\n",
       "a()\n    b()$0\n\ndef $!g():"},
      {"a.py", "def f():\n    a()\n    $0\n", "b()$0\n$!    c()\n"},
      {"a.py", "def f():\n    $0\n    z()\n", "b()$0\n$!    c()\n"},
      {"a.c", "void f() {\n  if (a) {\n    $0\n  }\n}\n", "b();\n    c();$0\n  }$! else {\n"},
      {"a.c", "void f() {\n  $0\n", "b();\n  c();\n}$0\n$!int g;\n"},
      {"a.rb", "def f\n  $0\nend\n", "a\n  b$0\nend\n$!"},
      {"a.rb", "class A\n  def f\n    $0\nend\n", "a\n    b\n  end$0\n$!end\n"},
      {"a.sh", "if a; then\n  $0\nfi\n", "b\n  c$0\nfi\n$!"},
  });
  check({{"a.py", "def f():\n    $0\n", "\n    a()\n", "def f():\n    a()$0\n"}});
}

TEST(Extent, ABodyOrCloserThatIsThereIsNotWrittenAgain) {
  check_ends({
      {"a.c", "void f() {\n  if ($0\n    g();\n  }\n}\n", "a) {$0\n$!    h();\n  }\n"},
      {"a.c", "void f() {$0\n}\n", "\n  g();$0\n}$!\n"},
      {"a.c", "void f() {\n  if (a) {$0\n}\n", "\n    g();\n  }$0\n}$!\n"},
      {"a.cs", "void F($0\n{\n}\n", ")$0\n$!{\n"},
      {"a.rb", "def $0\nend\n", "f\n  g$0\nend\n$!"},
  });
}

TEST(Extent, AtTheEndOfAFinishedLineTheNextOneIsOffered) {
  check_ends({
      {"a.py", "x = 1$0\n", "\ny = 2$0\n$!z = 3\n"},
      {"a.py", "# Add them.$0\n", "\n\ndef add(a, b):\n    return a + b$0\nadd($!)\n"},
      {"a.py", "x = 1$0\ny = 2\n", "$0\ny = 2\n$!"},
      {"a.py", "def f():\n    a()$0\n    b()\n", "$0\n\nd$!ef g():\n"},
      {"a.c", "void f() {\n  g();$0\n}\n", "$0\n}$!\n"},
      {"a.py", "x = 1$0\n", "$0\n\n\n\n$!\n\ny = 2\n"},
      {"a.py", "x = 1$0\n", "$0\n$!y = 2\n", "", Multiline::never},
  });
}

TEST(Extent, TextInAStringOrCommentGoesALineAtATime) {
  check_ends({
      {"a.py", "'''\nUsage$0\n'''\n", ":$0\n$!    run\n"},
      {"a.c", "/* a $0\n */\n", "b {$0\n$!   c\n"},
      {"a.py", "# if $0\n", "a:$0\n$!    b\n"},
  });
}

TEST(Extent, EndsBeforeALoop) {
  const std::string ruler(78, '-');
  std::string chant;
  for (int turn = 0; turn < 30; ++turn) chant += "a + ";
  check_ends({
      {"a.py", "def f():\n    $0\n", "a()$0\n    a()\n    a()\n$!    a()\n"},
      {"a.py", "def f():\n    $0\n", "a()\n    a()\n    b()$0\n"},
      {"a.py", "if $0\n", "x:\n a()\n b()\n c()$0\n a()\n b()\n c()\n$! a()\n"},
      {"a.py", "if $0\n", "x:\n a1\n a2\n a3\n a4\n a5\n a6\n a7\n a8$0\n$! a9\n"},
      {"a.py", "a()\na()\n$0\n", "$0a()\n$!"},
      {"a.py", "x = ($0\n", "a +$0 " + chant + "$!" + chant},
      {"a.py", "# $0\n", ruler + "$0\n"},
  });
}

TEST(Closers, AfterTheCursorRemainOnce) {
  check({
      {"a.py", "total($0)\n", "a, b))$!\n", "total(a, b$0)\n"},
      {"a.py", "total($0)\n", "a, b\nnext()\n", "total(a, b$0)\n"},
      {"a.py", "f(g($0)\n", "a))\n", "f(g(a)$0)\n"},
      {"a.py", "total($0)\n", "a]$!\n", "total(a$0)\n"},
      {"a.py", "f(g[$0)\n", "1])\n", "f(g[1]$0)\n"},
      {"a.py", "f($0)\n", "a)  # (sic\n", "f(a)  # (sic$0\n"},
      {"a.py", "f($0)\n", "\n    a,\n)\nb\n", "f(\n    a,\n$0)\n"},
      {"a.py", "def f($0):\n", "a):\n    return g(a)\nb\n", "def f(a):\n    return g(a)$0\n"},
      {"a.py", "print(\"$0\")\n", "a \\\" :)\")\n", "print(\"a \\\" :)$0\")\n"},
      {"a.py", "print(f\"{d['$0']}\")\n", "k']}\")\n", "print(f\"{d['k$0']}\")\n"},
      {"a.py", "\"\"\"$0\"\"\"\n", "Say \"hi\".\"\"\"\n", "\"\"\"Say \"hi\".$0\"\"\"\n"},
      {"a.py", "# see ($0)\n", "above)\n", "# see (above$0)\n"},
      {"a.c", "c = '$0';\n", ")';\n", "c = ')$0';\n"},
      {"a.c", "if ($0)\n", "a) {\n  g(b);\n}\nh();\n", "if (a) {\n  g(b);\n}$0\n"},
      {"a.c", "void f() {$0}\n", "\n  g();\n}\nint h;\n", "void f() {\n  g();\n$0}\n"},
      {"a.c", "f($0);\n", "a) + 1\n", "f(a) + 1$0;\n"},
      {"a.c", "x = $0;\n", "1;\n", "x = 1$0;\n"},
      {"a.c", "for ($0;;)\n", "i = 0; i < n; ++i)\n", "for (i = 0; i < n; ++i$0)\n"},
      {"a.cpp", "vector<$0>\n", "pair<A, B>> v;\n", "vector<pair<A, B>> v;$0\n"},
      {"a.js", "f($0);\n", "() => {\n  g();\n});\nh();\n", "f(() => {\n  g();\n}$0);\n"},
      {"a.js", "s = `${$0}`;\n", "a}`;\n", "s = `${a$0}`;\n"},
      {"a.rs", "f($0)\n", "x as &'a T, ')')\n", "f(x as &'a T, ')'$0)\n"},
      {"a.md", "Run `$0`\n", "ls` now\n", "Run `ls` now$0\n"},
  });
}

TEST(Closers, OnALaterLineAreLeftToTheFile) {
  check_ends({
      {"a.py", "f(\n    a, $0\n)\n", "b$0)$!\n"},
      {"a.py", "f(\n    g($0\n)\n", "b)$0)$!\n"},
      {"a.py", "f(g($0\n)\n", "b)$0)$!\n"},
      {"a.py", "x = [\n    $0\n    2,\n]\n", "1$0]$!\n"},
      {"a.py", "'''\nSome $0\n'''\n", "text.$0'''$!\n"},
      {"a.c", "void f() {\n  g($0\n}\n", "a);$0 }$!\n"},
  });
}

TEST(Closers, BeforeMoreCodeAreLeftToTheFileAndNothingIsEchoed) {
  check_ends({
      {"a.py", "f($0, last)\n", "first, other$0)$!\n"},
      {"a.py", "f($0, last)\n", "g(a, last)$0, last)\n"},
      {"a.py", "f($0)  # why\n", "g(a)$0)\n"},
      {"a.py", "f($0\"\")\n", "a, $0\"\")\n"},
      {"a.py", "print(\"a $0 c\")\n", "b$0 c\")\n"},
      {"a.py", "x = $0 + 1\n", "y$0 + 1\n"},
      {"a.py", "x = $0\f\n", "y$0\n"},
      {"a.py", "coun$0ter = 1\n", "$0ter = 0\n"},
      {"a.py", "x = $0foo + 1\n", "$0bar(2)\n"},
      {"a.c", "if ($0) {\n}\n", "f(a)$0) {\n"},
      {"a.py", "if a:\n    $0c()\n", "b()\n    $0c()\n"},
  });
}

TEST(Closers, AndOtherCodeAfterTheCursorAreNeverCommentedOut) {
  check_ends({
      {"a.py", "total($0)\n", "a, b$0  # sum\n"},
      {"a.py", "x = $0 + 1\n", "y$0  # base\n"},
      {"a.c", "int x = f($0) + 1;\n", "2$0  // two"},
  });
}

TEST(Extent, AnEmptyBodyMayBeLikeTheLineBelow) {
  check_ends({{"a.py", "def f(x):\n    if not x:\n        $0\n    return None\n", "return None$0\n"}});
}

TEST(Cleanup, LeavesMarkupsOwnSentences) {
  check_ends({{"a.html", "<p>$0\n", "Here is your order</p>$0\n"}, {"a.yaml", "title: $0\n", "Here's how$0\n"}});
}

TEST(Indentation, IsGivenOnceAndInTheFilesStyle) {
  check({
      {"a.py", "if a:\n    if b:\n        $0\n", "    c()\n", "if a:\n    if b:\n        c()$0\n"},
      {"a.py", "if a:\n    if b:\n    $0\n", "        c()\n", "if a:\n    if b:\n        c()$0\n"},
      {"a.py", "if a:\n    if b:\n        c()\n    $0\n", "    d()\n", "if a:\n    if b:\n        c()\n    d()$0\n"},
      {"a.py", "if a:\n    $0\n", "    b()\n    c()\n", "if a:\n    b()\n    c()$0\n"},
      {"a.py", "if a:\n    $0\n", "    b()\n        c()\n", "if a:\n    b()\n    c()$0\n"},
      {"a.py", "if a:\n\t$0\n", "    if b:\n        c()\n    d()\n", "if a:\n\tif b:\n\t\tc()\n\td()$0\n"},
      {"a.py", "if a:\n  $0\n", "\tif b:\n\t\tc()\n", "if a:\n  if b:\n    c()$0\n"},
      {"a.py", "if a:\n\tb()\nif c:\n$0\n", "    d()\n", "if a:\n\tb()\nif c:\n\td()$0\n"},
      {"a.py", "if a:\n\tb()\nif $0\n", "c:\n  s = '''\n  t'''\n", "if a:\n\tb()\nif c:\n\ts = '''\n  t'''$0\n"},
      {"a.js", "if (a) {\n  b();\n}\nif $0\n", "(c) {\n    d(1,\n      2);\n}\n",
       "if (a) {\n  b();\n}\nif (c) {\n  d(1,\n    2);\n}$0\n"},
      {"a.go", "func f() {\n\t$0\n}\n", "\tif a {\n\t\tb()\n\t}\n}\n", "func f() {\n\tif a {\n\t\tb()\n\t}$0\n}\n"},
      {"a.rb", "def f\n  $0\nend\n", "  if a\n    b\n  end\nend\n", "def f\n  if a\n    b\n  end$0\nend\n"},
      {"a.rb", "class A\n  def f\n  $0\n  end\nend\n", "  a\n", "class A\n  def f\n    a$0\n  end\nend\n"},
      {"a.py", "if a:\n    total(b,\n    $0\n", "      c)\n", "if a:\n    total(b,\n          c)$0\n"},
  });
}

TEST(Cleanup, LeavesOnlyCode) {
  check({
      {"a.py", "def f():\n    $0\n", "```python\na()\nif b:\n    c()\n```$!\nIt calls a.",
       "def f():\n    a()\n    if b:\n        c()$0\n"},
      {"a.py", "def f():\n    x = $0\n", "```python\ndef f():\n    x = 1\n```", "def f():\n    x = 1$0\n"},
      {"a.py", "x = $0\n", "Here is the code:\n\n```python\nx = 1\n```", "x = 1$0\n"},
      {"a.js", "let x = $0\n", "```js\nlet x = 1;\n```", "let x = 1;$0\n"},
      {"a.rs", "/// ```\nlet x = $0\n", "```rust\nlet x = 1;\n```", "/// ```\nlet x = 1;$0\n"},
      {"a.py", "s.startswith($0)\n", "\"```\")\n", "s.startswith(\"```\"$0)\n"},
      {"a.md", "Run:\n\n$0\n", "```sh\nls\n", "Run:\n\n```sh$0\n"},
      {"a.md", "```sh\nls\n$0", "```\n", "```sh\nls\n```$0"},
      {"Untitled-1", "```sh\nls\n$0", "```\n", "```sh\nls\n```$0"},
      {"a.py", "x = $0", "x = 1\n", "x = 1$0"},
      {"a.py", "cou$0", "counter = 1\n", "counter = 1$0"},
      {"a.py", "max($0", "max(a, b), c)\n", "max(max(a, b), c)$0"},
      {"a.py", "print(1)$0", "\n\n# other.py\n$!x = 1\n", "print(1)$0"},
      {"a.py", "x = $0", "1</think>$!", "x = 1$0"},
      {"a.py", "x = $0", "1\xFF 2 $!+ 3", "x = 1$0"},
  });
}

TEST(Language, OfEveryFileWithAGrammarLeadsBackToThatGrammar) {
  for (const languages::Language& language : languages::all()) {
    if (language.family.empty()) continue;
    std::istringstream extensions{std::string(language.extensions)};
    for (std::string extension; extensions >> extension;) {
      const std::string usual(
          languages::identify("", extension.starts_with('.') ? "a" + extension : extension).extension());
      EXPECT_EQ(languages::with_grammar("a" + usual), &language) << extension;
    }
  }
}

TEST(Surroundings, KnowAComment) {
  const auto is_comment = [](const std::string& file, const std::string& text) {
    const Spot spot = spot_of(file, text);
    return Surroundings(spot.document, spot.offset).zone == Zone::comment;
  };
  for (const auto& [file, text] : std::vector<std::pair<std::string, std::string>>{{"a.py", "x = 'a'  #$0"},
                                                                                   {"a.c", "/* a\n b $0"},
                                                                                   {"a.rs", "fn f<'a>() {} // $0"},
                                                                                   {"a.lua", "--[[\n$0"},
                                                                                   {"a.rb", "=begin\n$0\n=end"},
                                                                                   {"a.php", "$a; # $0"},
                                                                                   {"a.html", "<!-- $0 -->"},
                                                                                   {"Makefile", "# $0"}}) {
    EXPECT_TRUE(is_comment(file, text)) << text;
  }
  for (const auto& [file, text] : std::vector<std::pair<std::string, std::string>>{{"a.py", "x = '#' + $0"},
                                                                                   {"a.py", "# a\n$0"},
                                                                                   {"a.py", "$0# a"},
                                                                                   {"a.c", "/* a */$0"},
                                                                                   {"a.c", "#include $0"},
                                                                                   {"a.js", "u = 'http://$0'"},
                                                                                   {"a.js", "r = /\\/\\//; $0"},
                                                                                   {"a.sh", "echo ${#a} $0"},
                                                                                   {"a.php", "#[A$0"},
                                                                                   {"a.md", "# Title $0"}}) {
    EXPECT_FALSE(is_comment(file, text)) << text;
  }
}

TEST(Surroundings, AreTheSameDeepInALongFile) {
  std::string functions;
  for (int count = 0; count < 4000; ++count) functions += "def f():\n    '''Doc.\n    More (\n    '''\n";
  for (std::size_t shift = 0; shift < 44; shift += 11) {
    const std::string text = std::string(functions).append(shift, '#').append("\ntotal($0)\n").append(functions);
    const Spot spot = spot_of("a.py", text);
    const Surroundings around(spot.document, spot.offset);
    EXPECT_EQ(around.zone, Zone::code);
    EXPECT_LT(around.lead.size(), 2048);
    EXPECT_EQ(decode(spot, "a, b)\n", Multiline::automatic).text, "a, b");
  }
}

TEST(Trimmer, GivesCleanTextInRangeForAnyInput) {
  const std::vector<std::string> parts{
      "\n",   "\n",       "    ",      "\t",  " ",  "(",  ")",  "{",   "}",     "[",   "]",  "\"", "'",
      "'''",  "`",        "```",       "\\",  "//", "/*", "*/", "#",   "<<END", "END", ":",  ";",  ",",
      ">",    "if a",     "else",      "end", "x",  "ж",  "😀", "R\"", "r#\"",  "${",  "#{", "f'", "<a",
      "</a>", "<script>", "</script>", "<?",  "?>", "<%", "{{", "[[",  "~r/",   "/"};
  const std::vector<std::string> files{"a.py",  "a.cpp",  "a.js",    "a.rb",  "a.rs",     "a.sh",  "a.php",
                                       "a.md",  "a",      "a.tsx",   "a.vue", "a.svelte", "a.lua", "a.ex",
                                       "a.sql", "a.yaml", "a.swift", "a.erb", "Makefile"};
  std::mt19937 random(1);
  const auto some_text = [&](std::size_t most) {
    std::string text;
    for (std::size_t count = random() % most; count > 0; --count) text += parts[random() % parts.size()];
    return text;
  };
  for (int round = 0; round < 20000; ++round) {
    std::string text = some_text(12) + "$0";
    text += some_text(5);
    const Spot spot = spot_of(files[random() % files.size()], text);
    const std::string says = some_text(16);
    Trimmer trimmer(spot.document, spot.offset,
                    {static_cast<Multiline>(random() % 3), random() % 4 == 0, random() % 2 == 0, random() % 2 == 0});
    const Suggestion suggestion = trimmer.trim(says, static_cast<Model>(random() % 4)).suggestion;
    ASSERT_EQ(valid_utf8_prefix(suggestion.text), suggestion.text) << text << says;
    ASSERT_EQ(suggestion.begin, spot.offset);
    ASSERT_LE(suggestion.end, line_end(*spot.document.text, spot.offset)) << text << says;
    ASSERT_EQ(is_blank(suggestion.text), suggestion.text.empty()) << text << says;
  }
}

TEST(Remainder, GivesTheSameTextWhateverWasTypedOrPaired) {
  const auto after = [](const std::string& then, const Suggestion& offered, const std::string& now) -> std::string {
    const Spot spot = spot_of("a.c", now);
    const std::optional<Suggestion> left = remainder_of(offered, spot_of("a.c", then), spot);
    return left ? with_cursor(after_accepting(leaving_closers(*left, *spot.document.text), spot)) : "nothing";
  };
  const Suggestion call{4, 4, "f(\"a\") + 1"};
  EXPECT_EQ(after("x = $0;\n", call, "x = f$0;\n"), "x = f(\"a\") + 1$0;\n");
  EXPECT_EQ(after("x = $0;\n", call, "x = f(\"$0\");\n"), "x = f(\"a\") + 1$0;\n");
  EXPECT_EQ(after("x = $0;\n", call, "x = g$0;\n"), "nothing");
  EXPECT_EQ(after("x = $0;\n", call, "y = f$0;\n"), "nothing");
  EXPECT_EQ(after("x = $0;\n", call, "x = f$0;\nz\n"), "nothing");
  EXPECT_EQ(after("x = $0;\n", call, "x = f($0];\n"), "nothing");
  EXPECT_EQ(after("x = $0;\n", call, "x = f(\"a\") + 1$0;\n"), "nothing");
  EXPECT_EQ(after("f($0)\n", {2, 3, "a, b)"}, "f(a, $0)\n"), "f(a, b$0)\n");
  EXPECT_EQ(after("f($0)\n", {2, 3, "a, b)"}, "f(a, b$0)\n"), "nothing");
  EXPECT_EQ(after("f() $0\n", {4, 4, "{\n  g();\n}"}, "f() {\n  $0\n}\n"), "f() {\n  g();$0\n}\n");
}

TEST(Remainder, AgreesWithThePlugins) {
  const nlohmann::json all = nlohmann::json::parse(std::ifstream("tests/type_along.json"));
  ASSERT_FALSE(all["cases"].empty());
  for (const nlohmann::json& each : all["cases"]) {
    const auto text = [&](const char* name) { return each[name].get<std::string>(); };
    const Spot then = spot_of("a.c", "x = $0" + text("covered") + text("kept") + "\n");
    const Spot now = spot_of("a.c", "x = " + text("typed") + "$0" + text("after") + "\n");
    std::optional<Suggestion> left;
    if (!each["left"].is_null()) left = {now.offset, now.offset + each["covers"].get<std::size_t>(), text("left")};
    EXPECT_EQ(remainder_of({then.offset, then.offset + text("covered").size(), text("text")}, then, now), left) << each;
  }
}
}  // namespace
}  // namespace completion::trimming
