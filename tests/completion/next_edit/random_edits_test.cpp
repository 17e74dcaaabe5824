#include <random>

#include "completion/next_edit/token_diff.h"
#include "tests/completion/next_edit/editing.h"
#include "tests/completion/true_files.h"

namespace completion::next_edit {
namespace {
// Replaces, deletes or adds a few tokens, at one of the places where a token stands or at two.
void edit_at_random(Editing& editing, const std::string& name, std::mt19937& random) {
  const std::string text = editing.files[name];
  const Words tokens = tokens_of(text);
  if (tokens.empty()) return;
  const std::size_t first = random() % tokens.size();
  const std::string_view last = tokens[std::min(first + (random() % 4 == 0 ? random() % 12 : 0), tokens.size() - 1)];
  const std::string old_text(tokens[first].begin(), last.end());
  const std::array<std::string, 6> choices{"",
                                           "né_w",
                                           old_text + "_x",
                                           old_text + ", os.y",
                                           std::string(tokens[random() % tokens.size()]),
                                           "@z\n" + old_text};
  const std::string& new_text = choices.at(random() % choices.size());
  std::size_t at = tokens[first].data() - text.data();
  for (std::size_t times = 1 + (random() % 2); times > 0 && at != std::string::npos; --times) {
    editing.set(name, std::string(editing.files[name]).replace(at, old_text.size(), new_text));
    at = editing.files[name].find(old_text, at + new_text.size());
  }
}

TEST(NextEdit, FitsTheTextWhateverIsDoneToIt) {
  std::mt19937 random(1);
  std::size_t offers = 0;
  for (const auto& [language, files] : test::true_files()) {
    for (int round = 0; round < 3; ++round) {
      const test::TrueFile& file = files[random() % files.size()];
      const std::string name = std::filesystem::path(file.name).filename();
      const std::string text =
          file.text.substr(0, support::lines_down(file.text, 0, 5 + (random() % 80)) - (random() % 2));
      Editing editing(Files{{name, text}, {"other/" + name, text}});
      editing.engine = std::make_shared<test::ScriptedEngine>();
      editing.engine->says(" x)\n ");
      for (int step = 0; step < 12; ++step) {
        edit_at_random(editing, name, random);
        const Answer answer = editing.ask();
        ASSERT_EQ(answer.error, "") << name << '\n' << editing.files[name];
        if (!answer.offer) continue;
        const Files before = editing.files;
        editing.accept(*answer.offer);
        ASSERT_NE(editing.files, before);
        ++offers;
      }
    }
  }
  EXPECT_GT(offers, 15);
}
}  // namespace
}  // namespace completion::next_edit
