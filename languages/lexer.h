// Makes masks. Unlike a parser, which has to guess how broken text goes on, it is right about text that stops halfway.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "languages/language.h"
#include "languages/mask.h"

namespace languages {
// Reads a text part by part. A copy goes on from the same place.
class Lexer {
 public:
  explicit Lexer(const Language& language);

  // As long as `part`. Each part but the last must end with a line.
  std::string mask(std::string_view part);

  // The stretch of another language that has been reached, such as a script in a page or a fenced block.
  struct Injection {
    const Language* language;
    std::size_t start;  // In bytes from the start of the first part.
    std::string end_marker;
    std::size_t outer_frames;
  };
  [[nodiscard]] const std::optional<Injection>& injection() const { return injection_; }
  // Also in code that is interpolated into one.
  [[nodiscard]] bool is_in_string() const;
  // Between tags.
  [[nodiscard]] bool is_in_text() const { return frames_.back().kind == Frame::Kind::text; }

 private:
  class Pass;

  // Something that is open. Code inside a string or a tag is a frame inside that one's.
  struct Frame {
    enum class Kind { code, text, tag, string, comment, heredoc };

    Kind kind;
    const Language* language;
    std::string closer;  // Of a tag or an element, its name. Empty where the end of the line or of the text closes it.
    bool spans_lines = true;
    char escape = 0;
    bool interpolates = false;
    std::string opener;     // Where it nests.
    std::size_t depth = 0;  // Of those that are open inside it.
  };

  std::vector<Frame> frames_;
  std::optional<Injection> injection_;
  std::string heredoc_;  // The word that ends the one that begins on the next line.
  std::size_t bytes_read_ = 0;
};

[[nodiscard]] inline std::string code_mask(const Language& language, std::string_view text) {
  return Lexer(language).mask(text);
}
}  // namespace languages
