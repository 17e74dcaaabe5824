// The lexer's work on one part of a text. Each `read_` goes on inside the innermost frame until a frame opens or
// closes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "languages/lexer.h"

namespace languages {
class Lexer::Pass {
 public:
  Pass(Lexer& lexer, std::string_view part) : lexer_(lexer), part_(part), text_(part), mask_(part) {}

  std::string run() &&;

 private:
  using Kind = Frame::Kind;

  [[nodiscard]] Frame& top() const { return lexer_.frames_.back(); }
  [[nodiscard]] const Language& language() const { return *top().language; }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  [[nodiscard]] bool begins(std::string_view word) const { return !word.empty() && rest().starts_with(word); }
  [[nodiscard]] char previous() const { return at_ > 0 ? text_[at_ - 1] : '\n'; }
  [[nodiscard]] char peek(std::size_t ahead) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n'; }
  void push(Frame frame) { lexer_.frames_.push_back(std::move(frame)); }
  void pop() { lexer_.frames_.pop_back(); }
  void fill(std::size_t bytes, char role);

  // lexer.cpp
  void read_code();
  void read_enclosed();
  void read_heredoc();
  void end_line_of_code();
  [[nodiscard]] bool open_comment();
  [[nodiscard]] bool open_string();
  [[nodiscard]] bool open_interpolation(const Language& inner);
  bool open(Kind kind, std::size_t bytes, Frame frame);
  [[nodiscard]] bool open_quote();
  [[nodiscard]] bool opens_single_quote() const;
  [[nodiscard]] bool open_raw_string();
  [[nodiscard]] bool open_long_bracket(Kind kind, std::size_t skipped);
  [[nodiscard]] bool open_sigil();
  [[nodiscard]] bool operand_is_due() const;
  void note_heredoc();

  // lexer_markup.cpp
  void read_text();
  void read_tag();
  void close_tag();
  void close_element();
  [[nodiscard]] bool open_markup();
  [[nodiscard]] bool open_tag();
  [[nodiscard]] bool open_fence();
  [[nodiscard]] const Language& expression_language() const;
  void inject(const Language& inner, std::string end_marker);

  Lexer& lexer_;
  std::string_view part_;
  std::string_view text_;  // The part, up to the end of the injection if that lies in it.
  std::string mask_;
  std::size_t at_ = 0;
};
}  // namespace languages
