// Files as people really save them give the same context as clean ones.
#include "context_builder/text/text.h"

#include <rapidcheck.h>

#include "context_builder/syntax/source.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
TEST(Text, LineEndsAndABomChangeNothing) {
  for (const char* saved : {"def area(μ):\n\treturn 1\n", "def area(μ):\r\n\treturn 1\r\n", "def area(μ):\r\treturn 1",
                            "\xEF\xBB\xBF"
                            "def area(μ):\r\n\treturn 1\r\n"}) {
    Project project({{"[slug]/my app/a.py", saved}});
    EXPECT_EQ(project.packed(), "# [slug]/my app/a.py\ndef area(μ):\n\treturn 1\n");
    EXPECT_EQ(project.working_set("main.py", "area($0"), "# [slug]/my app/a.py\ndef area(μ):\n\treturn 1\n");
  }
}

TEST(Text, BytesThatAreNotUtf8AreReplacedInTextsAndPaths) {
  Project project({{"caf\xE9.py", "# caf\xE9 \xED\xA0\x80 \xC0\xAF 😀 \xF0\x9F"}});
  EXPECT_EQ(project.packed(), "# caf�.py\n# caf� ��� �� 😀 ��\n");
}

TEST(Text, AControlTokensSpellingIsKept) {
  Project project({{"a.py", "END = '<|endoftext|>'\n"}});
  EXPECT_EQ(project.packed(), "# a.py\nEND = '<|endoftext|>'\n");
}

TEST(Text, CleaningTwiceIsCleaningOnce) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string once = clean_text("x" + bytes);
    RC_ASSERT(once.find('\r') == std::string::npos);
    RC_ASSERT(clean_text(once) == once);
  }));
}

TEST(Text, ADifferenceTurnsTheOldTextIntoTheNew) {
  EXPECT_TRUE(rc::check([](const std::string& removed, const std::string& added) {
    const std::string start(*rc::gen::inRange(0, 1500), 'a');
    const std::string end(*rc::gen::inRange(0, 1500), 'a');
    std::string text = start + removed + end;
    const std::string wanted = start + added + end;
    const Change change = difference(text, wanted);
    RC_ASSERT(change.after.size() <= added.size());
    RC_ASSERT(text.replace(change.before.begin, change.before.size(), wanted, change.before.begin,
                           change.after.size()) == wanted);
  }));
}

TEST(Text, AnyJumbleOfCodeHasAnOutlineWithinItsLines) {
  const std::vector<std::string> scraps = {"class ", "def ", "struct ", "function ", "func ", "#define ", "Name",
                                           "é",      "(",    ")",       "{",         "}",     ":",        ";",
                                           " = ",    "<",    "\n",      "\n  ",      "\"",    "int "};
  EXPECT_TRUE(rc::check([&] {
    std::string text;
    for (const std::string& scrap : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(scraps))) {
      text += scrap;
    }
    for (const char* file : {"a.py", "a.c", "a.js", "a.go", "a.kt"}) {
      const Source source(file, file, shared(text));
      for (const Definition& definition : source.outline().definitions) {
        RC_ASSERT(definition.whole.last < source.lines.count());
        RC_ASSERT(definition.whole.contains(definition.signature.last));
        RC_ASSERT(definition.signature.contains(definition.name.line));
      }
    }
  }));
}
}  // namespace
}  // namespace context_builder
