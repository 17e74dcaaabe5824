// Text that the model got right must reach the user unharmed, in every language.
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "context_builder/text/text.h"
#include "tests/completion/true_files.h"

namespace completion::test {
namespace {
// `▮` is the cursor. The model's text arrives a byte at a time.
std::string with_suggestion(const std::string& file, const std::string& language, std::string text,
                            std::string_view says, bool in_comments = true) {
  constexpr std::string_view mark = "▮";
  const std::size_t cursor = text.find(mark);
  text.erase(cursor, mark.size());
  const Spot spot{{file, language, std::make_shared<const std::string>(text)}, file, cursor};
  if (!in_comments && trimming::Surroundings(spot.document, cursor).zone == trimming::Zone::comment) return text;
  trimming::Trimmer trimmer(spot.document, cursor, {});
  trimming::Trimmed trimmed;
  for (std::size_t size = 1; !trimmed.is_final; ++size)
    trimmed =
        trimmer.trim(says.substr(0, size), size > says.size() ? trimming::Model::finished : trimming::Model::writing);
  return *trimming::after_accepting(trimmed.suggestion, spot).document.text;
}

TEST(Fit, OfEachKnownCase) {
  const nlohmann::json cases = nlohmann::json::parse(std::ifstream("tests/completion/fitting_cases.json"));
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& each : cases) {
    EXPECT_EQ(with_suggestion(each["file"], each["language"], each["marked"], each["model"].get<std::string>(),
                              !each.contains("settings")),
              each["wanted"].get<std::string>())
        << each["name"];
  }
}

// The model writes `says`, and all of it belongs at the cursor.
TEST(Fit, KeepsTextThatOnlyLooksLikeACloserOrAnEcho) {
  const std::vector<std::array<std::string, 3>> cases{
      {"a.kt", "println(\"Tags: ${▮} found\")\n", "tags.joinToString(\", \")"},
      {"a.dart", "print('Tags: ${▮} found');\n", "tags.join(', ')"},
      {"a.ex", "IO.puts(\"Tags: #{▮} found\")\n", "Enum.join(tags, \", \")"},
      {"a.cs", "Write($\"Tags: {▮} found\");\n", "string.Join(\", \", tags)"},
      {"a.scala", "println(s\"Tags: ${▮} found\")\n", "tags.mkString(\", \")"},
      {"a.php", "<?php\necho \"Left: {$▮} items\";\n", "stock[\"count\"]"},
      {"a.html", "<a href=\"{{ ▮ }}\">Home</a>\n", "url_for(\"home\")"},
      {"a.vue", "<script setup>\nconst s = `<b>${▮}</b>`;\n</script>\n", "rows.map((r) => `${r}`)"},
      {"a.java", "List<▮> rows;\n", "Map<String, List<Row>>"},
      {"a.rs", "fn f() -> Option<▮> {\n}\n", "Box<dyn Fn() -> Vec<u8>>"},
      {"a.tsx", "const a = <ul>▮</ul>;\n", "<ul><li>It's :)</li></ul>"},
      {"a.xml", "<a>▮</a>\n", "<a>it's</a>"},
      {"a.rb", "words(▮) + 1\n", "%w[a ) b]"},
      {"a.ex", "match(▮) + 1\n", "~r/[)]/, ?)"},
      {"a.lua", "run(▮) + 1\n", "[==[ ]] ) ]==]"},
      {"a.yaml", "name: '▮' # why\n", "it''s"},
      {"a.ts", "move(▮point.y);\n", "point.x, "},
      {"a.py", "total = ▮price.tax\n", "price.net + "},
      {"a.html", "<table>\n  ▮\n  <tr>\n    <td>2</td>\n  </tr>\n</table>\n", "<tr>\n    <td>1</td>\n  </tr>"},
      {"a.rs", "▮\n\n#[test]\nfn b() {}\n", "#[test]\nfn a() {\n    run();\n}"},
      {"a.py", "def f():\n    \"\"\"Use:\n\n    ▮\n    \"\"\"\n", "```python"},
      {"a.md", "```python\n▮\n```\n", "if ready:\n    go()"},
      {"a.vue", "<script>\n▮\n</script>\n", "if (ready) {\n  go();\n}"},
      {"a.svelte", "▮\n", "{#if a}\n  <p>1</p>\n{:else}\n  <p>2</p>\n{/if}"},
      {"a.vim", "▮\n", "if a\n  echo 1\nelse\n  echo 2\nendif"},
      {"a.c", "int a;\n/* We do▮\nint b; /* Why. */\n", " not care. */"},
      {"a.js", "const f = ({ a, ▮\n  go();\n};\n", "b }) => {"},
      {"a.go", "func f() {\n\tif a {\n\t\tb()\n\t▮\n\t}\n}\n", "\tc()"},
  };
  for (const auto& [file, marked, says] : cases) {
    const std::size_t cursor = marked.find("▮");
    EXPECT_EQ(with_suggestion(file, "", marked, says),
              std::string(marked).replace(cursor, std::string_view("▮").size(), says));
  }
}

TEST(Fit, StillDropsARealEchoAndMendsARecipe) {
  EXPECT_EQ(with_suggestion("a.json", "", "[\n  ▮\n  {\n    \"id\": 2\n  }\n]\n", "{\n    \"id\": 2\n  }\n]\n"),
            "[\n  \n  {\n    \"id\": 2\n  }\n]\n");
  EXPECT_EQ(with_suggestion("a.py", "", "draw(▮self.height)\n", "self.height"), "draw(self.height)\n");
  EXPECT_EQ(with_suggestion("a.html", "", "<p>▮</p>\n", "<b>Hi</b></p>"), "<p><b>Hi</b></p>\n");
  EXPECT_EQ(with_suggestion("Makefile", "", "clean:▮\n", "\n    rm app"), "clean:\n\trm app\n");
}

TEST(Fit, OffersAStartOfTheTrueTextWhereverSourceIsCut) {
  constexpr std::size_t cuts = 20'000;
  const auto files = true_files();
  ASSERT_GE(files.size(), 20);
  std::mt19937 random(1);
  std::size_t untrue = 0;
  std::size_t nothing = 0;
  std::size_t mended = 0;
  std::string examples;
  for (std::size_t count = 0; count < cuts; ++count) {
    const std::vector<TrueFile>& of_language =
        std::next(files.begin(), static_cast<std::ptrdiff_t>(count % files.size()))->second;
    const TrueFile& file = of_language[random() % of_language.size()];
    const Cut cut = random_cut(file, random);
    const Verdict verdict = judge(file, cut);
    if (!verdict.is_true && ++untrue <= 10)
      examples += file.name + " at byte " + std::to_string(cut.cursor) + ": " + verdict.offered + '\n';
    nothing += verdict.offered.empty() ? 1 : 0;
    mended += verdict.mends_line ? 1 : 0;
  }
  EXPECT_LE(untrue, cuts / 200) << examples;
  EXPECT_LT(nothing, cuts / 20);
  EXPECT_GT(mended, cuts * 97 / 100);
}
}  // namespace
}  // namespace completion::test
