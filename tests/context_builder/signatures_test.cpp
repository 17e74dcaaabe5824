// What is shown of a definition keeps all that changes its use, and says where it is cut.
#include <array>

#include "context_builder/secrets/masking.h"
#include "tests/context_builder/project.h"

namespace context_builder {
namespace {
std::string long_body(std::string_view line) {
  std::string text;
  for (int count = 0; count < 80; ++count) text += line;
  return text;
}

TEST(Signatures, KeepDecoratorsAnnotationsAndAttributes) {
  const std::vector<std::array<std::string, 5>> cases{
      {"box.py", "class Box:\n    @property\n    def width(self):\n" + long_body("        step()\n"), "main.py",
       "from box import Box\ndef f(b: Box):\n    return b.$0", "    @property\n    def width(self): ..."},
      {"box.py", "@retry(\n    times=3,\n)\ndef width():\n" + long_body("    step()\n"), "main.py",
       "from box import width\nwidth($0", "@retry(\n    times=3,\n)\ndef width(): ..."},
      {"box.ts", "export class Box {\n  @Input()\n  width() {\n" + long_body("    step();\n") + "  }\n}\n", "main.ts",
       "import { Box } from './box';\nnew Box().width$0", "  @Input()\n  width() {"},
      {"box.rs", "#[derive(Clone)]\n#[non_exhaustive]\npub struct Width {\n" + long_body("    // why\n") + "}\n",
       "main.rs", "use crate::box::Width;\nlet a = Width$0", "#[derive(Clone)]\n#[non_exhaustive]\npub struct Width {"},
      {"Box.java", "class Box {\n  @Deprecated\n  int width() {\n" + long_body("    step();\n") + "  }\n}\n",
       "Main.java", "int a = new Box().width$0", "  @Deprecated\n  int width() {"},
      {"box.h", "template <typename T>\nT width() {\n" + long_body("  step();\n") + "}\n", "main.cpp",
       "#include \"box.h\"\nint a = width$0", "template <typename T>\nT width() {"},
  };
  for (const auto& [path, text, user_path, user, wanted] : cases) {
    Project project({{path, text}});
    EXPECT_THAT(project.working_set(user_path, user, 80), HasSubstr(wanted));
    EXPECT_THAT(project.packed(80), HasSubstr(wanted));
  }
}

TEST(Signatures, ATypeAliasIsWholeOrMarkedAsCut) {
  const auto alias = [](int count) {
    std::string text = "export type Status =\n";
    for (int index = 0; index < count; ++index) text += "  | 'state" + std::to_string(index) + "'\n";
    return text + "\nfunction other() {\n" + long_body("  step();\n") + "}\n";
  };
  const std::string user = "import { Status } from './status';\nlet a: Status = $0";
  EXPECT_THAT(Project({{"status.ts", alias(14)}}).working_set("main.ts", user, 100), HasSubstr("=\n  | 'state0'\n"));
  EXPECT_THAT(Project({{"status.ts", alias(14)}}).working_set("main.ts", user, 100), HasSubstr("'state13'\n"));
  EXPECT_THAT(Project({{"status.ts", alias(300)}}).working_set("main.ts", user, 100), HasSubstr("Status =\n  ...\n"));
}

TEST(Signatures, AnEditInTheMiddleOfAFunctionIsMarkedOff) {
  const std::string half = long_body("    step()\n");
  Project project({{"work.py", "def work():\n" + half + half}});
  project.open("work.py", "def work():\n" + half + half + "$0");
  project.open("work.py", "def work():\n" + half + "    fresh()\n" + half + "$0");
  EXPECT_THAT(project.working_set("main.py", "$0", 200),
              HasSubstr("def work():\n    ...\n    step()\n    fresh()\n    step()\n    step()\n    ...\n"));
}

TEST(Signatures, OfAComponentAreItsProps) {
  const std::string markup = long_body("<p>Some text.</p>\n");
  const std::vector<std::array<std::string, 3>> cases{
      {"vue", "const props = defineProps<{\n  label: string\n  tone?: 'warm' | 'cold'\n  size: number\n}>()",
       "tone?: 'warm' | 'cold'"},
      {"vue", "interface Props {\n  label: string\n  tone: number\n}\nwithDefaults(defineProps<Props>(), { tone: 1 })",
       "tone: number"},
      {"vue", "export default {\n  props: {\n    label: String,\n    tone: Number,\n  },\n}", "tone: Number"},
      {"svelte", "export let label;\nexport let tone = 'warm';", "export let tone = 'warm';"},
      {"svelte", "let {\n  label,\n  tone = 'warm',\n  size,\n} = $props();", "tone = 'warm',"},
  };
  for (const auto& [extension, script, wanted] : cases) {
    Project project({{"Tag." + extension, ("<script lang=\"ts\">\n" + script + "\n</script>\n").append(markup)},
                     {"other.py", functions("other", 40)}});
    EXPECT_THAT(project.working_set("App." + extension,
                                    "<script>\nimport Tag from './Tag." + extension + "'\n</script>\n<Tag $0/>\n", 80),
                HasSubstr(wanted));
  }
}

TEST(Signatures, OfAReactComponentBringTheTypeOfItsProps) {
  Project project(
      {{"Tag.tsx",
        "interface OwnProps {\n  label: string;\n  tone: number;\n}\nexport function Tag(props: OwnProps) {\n" +
            long_body("  step();\n") + "}\n" + long_body("const a = 1;\n")}});
  EXPECT_THAT(project.working_set("App.tsx", "import { Tag } from './Tag';\nconst b = <Tag $0/>;", 35),
              HasSubstr("tone: number;"));
}

TEST(Indexing, TakesTextInAnOldEncodingForText) {
  Project project(
      {{"old.py", "def greet():\n" + long_body("    # \xCF\xF0\xE8\xE2\xE5\xF2, \xEC\xE8\xF0\n") + "    return 1\n"},
       {"blob.dat", long_body("\x01\x02\xFF\x10 data")}});
  EXPECT_THAT(project.packed(), HasSubstr("def greet():"));
  EXPECT_THAT(project.packed(), Not(HasSubstr("blob.dat")));
}

TEST(Indexing, TakesAFileThatWasAddedByForceUnlessOurOwnRuleNamesIt) {
  Project project({{".gitignore", "*.gen.py\n"},
                   {".foretypeignore", "ours.gen.py\n"},
                   {"kept.gen.py", "kept = 1\n"},
                   {"ours.gen.py", "hidden = 1\n"}});
  project.git("init -q");
  project.git("add -f kept.gen.py ours.gen.py");
  EXPECT_THAT(project.packed(), HasSubstr("kept = 1"));
  EXPECT_THAT(project.packed(), Not(HasSubstr("hidden = 1")));
}

TEST(CommitMessage, SeesTheStagedChangesAndNothingThatIsKeptOut) {
  Project project(
      {{"price.py", "TAX = 1\nkey = \"" + fake_token() + "\"\n"}, {"later.py", "a = 1\n"}, {".env", "A=1\n"}});
  project.commit();
  project.write("price.py", "TAX = 2\n");
  project.write("new.py", "fresh = 1\n");
  project.write(".env", "A=private\n");
  project.git("add -A");
  project.write("later.py", "a = 'unstaged'\n");
  const std::string text = project.working_set(".git/COMMIT_EDITMSG", "$0\n# Please enter the message.\n");
  EXPECT_THAT(text, testing::AllOf(HasSubstr("-TAX = 1\n"), HasSubstr("+TAX = 2\n"), HasSubstr("+fresh = 1\n")));
  EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr(fake_token()), HasSubstr("private"), HasSubstr("unstaged"))));
  EXPECT_TRUE(project.repository().excludes_path(project.root / ".git/config"));

  const SharedText verbose = shared("Raise\n# ------------------------ >8 ------------------------\n+A=private\n");
  EXPECT_THAT(*project.repository().masked(project.root / ".git/COMMIT_EDITMSG", verbose)->text(),
              Not(HasSubstr("private")));
}
}  // namespace
}  // namespace context_builder
