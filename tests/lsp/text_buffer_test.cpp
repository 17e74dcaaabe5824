// Our copy of a document is the editor's, whatever its characters and line ends.
#include "lsp/documents/text_buffer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

namespace lsp {
namespace {
using enum PositionEncoding;
using Characters = std::vector<std::string>;

const std::string mark = "\xEF\xBB\xBF";

std::string joined(const Characters& characters) {
  return std::accumulate(characters.begin(), characters.end(), std::string());
}

// The editor's text as a list of characters, which is walked from its start for every question.
struct NaiveEditor {
  [[nodiscard]] bool is_inside_crlf(std::size_t index) const {
    return index > 0 && index < characters.size() && characters[index - 1] == "\r" && characters[index] == "\n";
  }

  [[nodiscard]] Position position_of(std::size_t index) const {
    Position position;
    for (std::size_t i = 0; i < index; ++i) {
      const std::string& character = characters[i];
      if (character == "\r" || character == "\n") {
        position = {position.line + (is_inside_crlf(i) ? 0 : 1), 0};
      } else {
        position.character += encoding == utf8 ? character.size() : character.size() == 4 ? 2 : 1;
      }
    }
    return position;
  }

  [[nodiscard]] std::string clean_text_before(std::size_t index) const {
    std::string text;
    for (std::size_t i = 0; i < index; ++i) {
      if (!is_inside_crlf(i) && (i > 0 || characters[i] != mark)) text += characters[i] == "\r" ? "\n" : characters[i];
    }
    return text;
  }

  PositionEncoding encoding;
  Characters characters;
};

TEST(TextBuffer, CountsColumnsInTheAgreedEncoding) {
  EXPECT_EQ(TextBuffer("é😀x", utf16).offset_at({0, 3}), 6);
  EXPECT_EQ(TextBuffer("é😀x", utf16).position_at(7), (Position{0, 4}));
  EXPECT_EQ(TextBuffer("é😀x", utf8).offset_at({0, 6}), 6);
  EXPECT_EQ(TextBuffer("é😀x", utf8).position_at(7), (Position{0, 7}));
}

TEST(TextBuffer, AnEditOfWholeLinesGivesItsTextAndSparesTheRest) {
  const Characters pieces{"a", "😀", "\n", "\r\n", "\r"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string start = random() % 2 == 0 ? mark : "";
    for (std::size_t count = random() % 10; count > 0; --count) start += pieces[random() % pieces.size()];
    TextBuffer buffer(start, random() % 2 == 0 ? utf8 : utf16);
    ASSERT_EQ(buffer.editor_text(), start);

    std::string added;
    for (std::size_t count = random() % 4; count > 0; --count) added += random() % 2 == 0 ? "é\n" : "\n";
    if (added.empty()) added = "b";
    const auto [begin, end] = buffer.offsets_of({{random() % 4, 0}, {random() % 4, 0}});
    const std::string expected = std::string(buffer.text()).replace(begin, end - begin, added);
    const TextEdit edit = buffer.edit_at(begin, end, added);
    buffer.replace(edit.range, edit.text);
    ASSERT_EQ(TextBuffer(buffer.editor_text(), utf8).text(), expected) << testing::PrintToString(start);
    ASSERT_EQ(buffer.editor_text().starts_with(mark), start.starts_with(mark));
  }
  EXPECT_EQ(TextBuffer("a\r\nb\nc\r\n", utf8).edit_at(0, 4, "x\ny\nz\n").text, "x\r\ny\nz\n");
}

TEST(TextBuffer, NeverCutsACharacter) {
  EXPECT_EQ(TextBuffer("é😀x", utf16).offset_at({0, 2}), 2);
  EXPECT_EQ(TextBuffer("é😀x", utf8).offset_at({0, 5}), 2);
}

TEST(TextBuffer, APlacePastAnEndMeansThatEnd) {
  for (const PositionEncoding encoding : {utf16, utf8}) {
    const TextBuffer buffer("ab\r\ncd", encoding);
    EXPECT_EQ(buffer.offset_at({0, SIZE_MAX}), 2);
    EXPECT_EQ(buffer.offset_at({2, 0}), 5);
    EXPECT_EQ(buffer.offset_at({SIZE_MAX, 0}), 5);
  }
}

TEST(TextBuffer, TheByteOrderMarkTakesAColumnButIsNoText) {
  const TextBuffer buffer(mark + "ab\r\ncd\ref", utf16);
  EXPECT_EQ(buffer.text(), "ab\ncd\nef");
  EXPECT_EQ(buffer.offset_at({0, 2}), 1);
  EXPECT_EQ(buffer.position_at(1), (Position{0, 2}));
}

TEST(TextBuffer, ACarriageReturnAndALineFeedThatMeetAreOneLineEnd) {
  TextBuffer buffer("a\rb\nc", utf16);
  buffer.replace({{1, 0}, {1, 1}}, "");
  EXPECT_EQ(buffer.text(), "a\nc");
}

TEST(TextBuffer, TakesARangeBackwards) {
  TextBuffer buffer("abcd", utf16);
  buffer.replace({{0, 3}, {0, 1}}, "-");
  EXPECT_EQ(buffer.text(), "a-d");
}

TEST(TextBuffer, FollowsANaiveEditorThroughRandomEdits) {
  const Characters alphabet{"a", "b", " ", "\t", "\n", "\r", "\n", "\r", "é", "Ж", "語", "😀", mark};
  std::mt19937 random(1);
  const auto below = [&](std::size_t bound) { return random() % bound; };

  const int sessions = std::getenv("FORETYPE_LONG") != nullptr ? 10'000 : 200;
  for (int session = 0; session < sessions; ++session) {
    NaiveEditor editor{session % 2 == 0 ? utf16 : utf8, {}};
    TextBuffer buffer("", editor.encoding);
    const auto place_near = [&](std::size_t index) {
      index = std::min(index, editor.characters.size());
      return editor.is_inside_crlf(index) ? index + 1 : index;
    };

    for (int edit = 0; edit < 100; ++edit) {
      Characters typed(below(6));
      for (std::string& character : typed) character = alphabet[below(alphabet.size())];
      if (below(20) == 0) typed.insert(typed.begin(), below(30), "x");
      const std::size_t begin = place_near(below(editor.characters.size() + 1));
      const std::size_t end = place_near(begin + below(7));

      buffer.replace({editor.position_of(begin), editor.position_of(end)}, joined(typed));
      auto& characters = editor.characters;
      characters.insert(characters.erase(characters.begin() + begin, characters.begin() + end), typed.begin(),
                        typed.end());
      if (below(50) == 0) buffer.replace_all(joined(characters));
      ASSERT_EQ(buffer.text(), editor.clean_text_before(characters.size()));
      ASSERT_EQ(buffer.editor_text(), joined(characters));

      const std::size_t cursor = place_near(1 + below(characters.size() + 1));
      const std::size_t offset = editor.clean_text_before(cursor).size();
      ASSERT_EQ(buffer.offset_at(editor.position_of(cursor)), offset);
      ASSERT_EQ(buffer.position_at(offset), editor.position_of(cursor));
    }
  }
}
}  // namespace
}  // namespace lsp
