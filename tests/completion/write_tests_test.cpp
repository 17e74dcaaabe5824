// "Write tests": where they go, and that they are only added.
#include <gmock/gmock.h>

#include "completion/text.h"
#include "tests/completion/refactor_fixture.h"

namespace completion::test {
namespace {
using engine::test::is_refused;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Refactor, PutsTestsWhereTheLanguageKeepsThem) {
  const auto place = [&](const std::string& source) {
    return test_file_for(chat(), root / source).lexically_relative(root).string();
  };
  EXPECT_EQ(place("pkg/shapes.py"), "tests/test_shapes.py");
  EXPECT_EQ(place("src/app.ts"), "src/app.test.ts");
  EXPECT_EQ(place("src/main/java/a/Box.java"), "src/test/java/a/BoxTest.java");
  EXPECT_EQ(place("src/main/window.ts"), "src/main/window.test.ts");
  write("spectrum/Gemfile", "");
  EXPECT_EQ(place("spectrum/lib/box.rb"), "spectrum/test/box_test.rb");
  write("spectrum/spec/helper.rb", "");
  EXPECT_EQ(place("spectrum/lib/box.rb"), "spectrum/spec/box_spec.rb");
  write("crate/Cargo.toml", "");
  EXPECT_EQ(place("crate/src/box.rs"), "crate/tests/box_test.rs");
  write("test/geo/shapes_test.py", "");
  write("src/app.spec.ts", "");
  EXPECT_EQ(place("pkg/geo/shapes.py"), "test/geo/shapes_test.py");
  EXPECT_EQ(place("test/geo/shapes_test.py"), "test/geo/shapes_test.py");
  EXPECT_EQ(place("src/app.ts"), "src/app.spec.ts");
  EXPECT_EQ(place("box.h"), "test/box_test.cpp");
  EXPECT_EQ(place("net/dial.go"), "net/dial_test.go");
  EXPECT_THAT([&] { return test_file_for(chat(), "Untitled-1"); }, is_refused("save it"));
}

TEST_F(Refactor, WritingTestsOnlyEverAdds) {
  const std::string old = "from shapes import half\n\n\ndef test_half():\n    assert half(2) == 1\n";
  const std::string added = "\n\ndef test_area():\n    assert area(2, 3) == 6\n";
  const std::string both = replaced(old, "import half", "import area, half") + added;
  EXPECT_EQ(tests_after("test_shapes.py", {}, both + "```"), both);
  EXPECT_EQ(tests_after("test_shapes.py", old, both), both);
  EXPECT_EQ(tests_after("test_shapes.py", old, "from shapes import half\n" + added), old + added);
  EXPECT_EQ(tests_after("test_shapes.py", std::string(trim_end(old)), added), trim_end(old + added));
  EXPECT_EQ(tests_after("test_shapes.py", old, replaced(old, "== 1", "== 9") + added), old + added);
  EXPECT_THAT(result.findings.warnings(), ElementsAre(HasSubstr("left out")));
  EXPECT_EQ(tests_after("BoxTest.java", "class BoxTest {\n  void a() {}\n}\n", "  void b() {}\n"),
            "class BoxTest {\n  void a() {}\n\n  void b() {}\n}\n");
  EXPECT_THAT([&] { tests_after("test_shapes.py", old, old); }, is_refused("no new test"));
  EXPECT_THAT([&] { tests_after("test_shapes.py", {}, "def test(:\n```"); }, is_refused("syntax error"));
}

TEST_F(Refactor, NoOldTestChangesOrIsHidden) {
  const std::string old = "import pytest\n\n\ndef test_pay():\n    assert pay(1) == 1\n";
  const std::string second = "\n\ndef test_pay():\n    assert pay(2) == 2\n";
  const std::string renamed = replaced(second, "test_pay", "test_pay_2");
  EXPECT_EQ(tests_after("test_shapes.py", old, old + second), old + renamed);
  EXPECT_EQ(tests_after("test_shapes.py", old, second), old + renamed);
  EXPECT_EQ(tests_after("test_shapes.py", old, old + "    assert False\n" + renamed), old + renamed);
  EXPECT_EQ(tests_after("test_shapes.py", old, replaced(old, "def", "@pytest.mark.skip\ndef") + renamed),
            old + renamed);
  EXPECT_THAT(result.findings.warnings(), ElementsAre(HasSubstr("left out")));

  const std::string suite = "describe('a', () => {\n  it('pays', () => {\n    pay();\n  });\n});\n";
  const std::string extended = replaced(suite, "  });\n", "  });\n\n  it('owes', () => {\n    owe();\n  });\n");
  EXPECT_EQ(tests_after("a.test.js", suite, replaced(extended, "    pay();", "    return;\n    pay();")), extended);
  EXPECT_THAT([&] { tests_after("a.test.js", suite, replaced(extended, "it('owes", "it.only('owes")); },
              is_refused("hide"));
}
}  // namespace
}  // namespace completion::test
