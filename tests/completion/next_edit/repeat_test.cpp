#include "tests/completion/next_edit/editing.h"

namespace completion::next_edit {
namespace {
std::string after_twice(const std::string& name, const std::string& text,
                        std::array<std::pair<const char*, const char*>, 2> edits) {
  Editing editing(Files{{name, text}});
  editing.replace(name, edits[0].first, edits[0].second);
  EXPECT_EQ(editing.offered(), "") << "once is no pattern";
  editing.replace(name, edits[1].first, edits[1].second);
  return editing.accept_all().at(name);
}

TEST(NextEditRepeat, ReplacesALibrarysName) {
  EXPECT_EQ(after_twice("a.py", "log.warn(a)\nlog.warn(b, c)\nx = 1\n# log.warn(d)\nlog.warn('e')\nbell.warn()\n",
                        {{{"warn(a", "warning(a"}, {"warn(b", "warning(b"}}}),
            "log.warning(a)\nlog.warning(b, c)\nx = 1\n# log.warn(d)\nlog.warning('e')\nbell.warn()\n");
}

TEST(NextEditRepeat, AddsAnArgumentToTheCallsOfOneFunction) {
  EXPECT_EQ(after_twice("a.py", "get(a)\nget(b.c)\nput(d)\nget(f(e))\nget(g, timeout=5)\nget()\n",
                        {{{"(a)", "(a, timeout=5)"}, {"(b.c)", "(b.c, timeout=5)"}}}),
            "get(a, timeout=5)\nget(b.c, timeout=5)\nput(d)\nget(f(e), timeout=5)\nget(g, timeout=5)\nget()\n");
}

TEST(NextEditRepeat, CarriesWhatLiesBetweenTwoChanges) {
  EXPECT_EQ(
      after_twice(
          "a.py", "self.assertEqual(a, 1)\nself.assertEqual(f(b, c), 2)\nself.assertEqual(d[0], g(3, 4))\n",
          {{{"self.assertEqual(a, 1)", "assert a == 1"}, {"self.assertEqual(f(b, c), 2)", "assert f(b, c) == 2"}}}),
      "assert a == 1\nassert f(b, c) == 2\nassert d[0] == g(3, 4)\n");
}

TEST(NextEditRepeat, ChangesAKeyword) {
  EXPECT_EQ(after_twice("a.js", "var a = 1;\nvar b = 2;\nif (x) {\n  var c = 3;\n}\n",
                        {{{"var a", "const a"}, {"var b", "const b"}}}),
            "const a = 1;\nconst b = 2;\nif (x) {\n  const c = 3;\n}\n");
}

TEST(NextEditRepeat, DeletesAndInsertsWholeLines) {
  EXPECT_EQ(after_twice("a.py", "a()\ntrace(1)\nb()\ntrace(1)\nif c:\n    trace(1)\n    d()\n",
                        {{{"trace(1)\nb", "b"}, {"trace(1)\nif", "if"}}}),
            "a()\nb()\nif c:\n    d()\n");
  EXPECT_EQ(after_twice("a.py", "class A:\n    pass\n\n\nclass B:\n    pass\n\n\nclass C:\n    pass\n",
                        {{{"class A", "@final\nclass A"}, {"class B", "@final\nclass B"}}}),
            "@final\nclass A:\n    pass\n\n\n@final\nclass B:\n    pass\n\n\n@final\nclass C:\n    pass\n");
}

TEST(NextEditRepeat, IsDroppedOnceTheUserHasSteppedOverAMatch) {
  EXPECT_EQ(
      after_twice("a.py", "t.old(1)\nt.old(2)\nt.old(3)\nt.old(4)\n", {{{"old(1", "fresh(1"}, {"old(3", "fresh(3"}}}),
      "t.fresh(1)\nt.old(2)\nt.fresh(3)\nt.old(4)\n");
}

TEST(NextEditRepeat, BringsNoVariableWhereItIsOutOfScope) {
  EXPECT_EQ(after_twice("a.py", "def f(ctx):\n    run(1)\n    run(2)\n\n\ndef g():\n    run(3)\n",
                        {{{"(1)", "(1, ctx)"}, {"(2)", "(2, ctx)"}}}),
            "def f(ctx):\n    run(1, ctx)\n    run(2, ctx)\n\n\ndef g():\n    run(3)\n");
}
}  // namespace
}  // namespace completion::next_edit
