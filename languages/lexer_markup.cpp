// Tags and the text between them, in markup and in JSX, and the stretches of other languages in a page or a document.
#include <algorithm>

#include "languages/lexer_pass.h"
#include "support/text/ascii.h"
#include "support/text/lines.h"

namespace languages {
namespace {
std::string_view tag_name(std::string_view text) {
  const auto is_of_name = [](char byte) { return support::is_word_byte(byte) || is_one_of(byte, ".-:"); };
  return text.substr(0, std::ranges::find_if_not(text, is_of_name) - text.begin());
}

// In `<T,>(x) => x` and `<T>(x: T) => x` the angle begins type parameters.
bool begins_type_parameters(std::string_view text) {
  const std::string_view name = first_word(text);
  const std::string_view after = text.substr(name.size());
  return after.starts_with(',') || after.starts_with(" extends ") || after.starts_with(" = ") ||
         (after.starts_with(">(") && !name.empty() && support::is_capital(name.front()));
}
}  // namespace

// From code.
bool Lexer::Pass::open_markup() {
  const Language& own = language();
  if (own.has(Language::fences)) return open_fence();
  if (!own.grammar.opening_tag.empty()) {
    const bool starts_as_page = lexer_.bytes_read_ + at_ == 0 && begins("<") && !begins("<?");
    if (!begins("?>") && !starts_as_page) return false;
    push({Kind::text, &identify("html", ""), "<?"});
    return true;
  }
  // The expressions of a page are read as JavaScript, but hold no elements.
  const bool is_expression = !lexer_.injection_ && lexer_.frames_.front().kind == Kind::text;
  return own.has(Language::jsx) && !is_expression && begins("<") && operand_is_due() &&
         !begins_type_parameters(rest().substr(1)) && open_tag();
}

bool Lexer::Pass::open_tag() {
  const bool has_name = support::is_small_letter(support::lower_case(peek(1)));
  if (!has_name && !(peek(1) == '>' && language().has(Language::jsx))) return false;
  const std::string_view name = tag_name(rest().substr(1));
  push({Kind::tag, &language(), std::string(name)});
  at_ += 1 + name.size();
  return true;
}

bool Lexer::Pass::open_fence() {
  if (lexer_.injection_ || !(begins("```") || begins("~~~"))) return false;
  if (!support::is_blank(text_.substr(0, at_).substr(support::line_start(text_, at_)))) return false;
  std::string marker(rest().substr(0, rest().find_first_not_of(text_[at_])));
  at_ += marker.size();
  const std::string name(first_word(rest()));
  at_ = support::line_end(text_, at_);
  inject(identify(name, "a." + name), std::move(marker));
  return true;
}

const Language& Lexer::Pass::expression_language() const {
  static const Language& javascript = identify("javascript", "");
  if (language().has(Language::jsx)) return language();
  return language().embeds.empty() ? javascript : identify(language().embeds, "");
}

void Lexer::Pass::inject(const Language& inner, std::string end_marker) {
  if (lexer_.injection_) return;
  text_ = part_.substr(0, part_.find(end_marker, at_));
  lexer_.injection_ = {&inner, lexer_.bytes_read_ + at_, std::move(end_marker), lexer_.frames_.size()};
  push({inner.has(Language::markup) ? Kind::text : Kind::code, &inner});
}

// Quotes in text, and brackets in JSX's, are masked like those in a string: they need not pair up.
void Lexer::Pass::read_text() {
  const bool is_jsx = language().has(Language::jsx);
  at_ = std::min(text_.find_first_of(is_jsx ? "<{}()[]\"'`" : "<{\"'`", at_), text_.size());
  if (at_ == text_.size()) return;
  const char letter = text_[at_];
  if (is_jsx) {
    // The element was never closed.
    const bool starts_line = support::is_blank(text_.substr(0, at_).substr(support::line_start(text_, at_)));
    if (letter == '}' || (letter == ')' && (starts_line || peek(1) == ';'))) return pop();
    if (begins("</")) return close_element();
    if (letter == '{') {
      ++at_;
      return push({.kind = Kind::code, .language = &language(), .closer = "}", .opener = "{"});
    }
  } else if (top().closer == "<?" && begins("<?")) {
    return pop();
  } else if (begins("<%") || begins("<?")) {
    at_ += 2;
    return inject(expression_language(), {previous(), '>'});
  } else if (open_comment() || open_interpolation(expression_language())) {
    return;
  }
  if (letter == '<' && open_tag()) return;
  fill(1, is_one_of(letter, "<{") ? letter : string_body);
}

void Lexer::Pass::close_element() {
  const std::string_view name = tag_name(rest().substr(2));
  at_ += 2 + name.size();
  std::vector<Frame>& frames = lexer_.frames_;
  std::size_t open = frames.size() - 1;
  while (frames[open].kind == Kind::text && frames[open].closer != name) --open;
  frames.resize(frames[open].kind == Kind::text ? open : frames.size() - 1);
}

void Lexer::Pass::read_tag() {
  const bool is_jsx = language().has(Language::jsx);
  at_ = std::min(text_.find_first_of("<>{\"'/", at_), text_.size());
  if (at_ == text_.size() || (is_jsx && open_comment())) return;
  const char letter = text_[at_];
  if (letter == '>') return close_tag();
  if (begins("<%") || begins("<?")) {
    at_ += 2;
    return inject(expression_language(), {previous(), '>'});
  }
  if (letter == '<') return pop();  // It was half typed.
  if (letter == '"' || letter == '\'') {
    open(Kind::string, 1, {.closer = {letter}, .spans_lines = !is_jsx, .interpolates = !is_jsx});
    return;
  }
  ++at_;
  if (letter == '{') push({.kind = Kind::code, .language = &expression_language(), .closer = "}", .opener = "{"});
}

void Lexer::Pass::close_tag() {
  const bool is_empty = previous() == '/';
  ++at_;
  if (language().has(Language::jsx) && !is_empty) {
    top().kind = Kind::text;
    return;
  }
  const std::string name = top().closer;
  pop();
  if (is_empty || (name != "script" && name != "style")) return;
  const std::string_view tag = text_.substr(0, at_).substr(support::line_start(text_, at_));
  std::string named = name == "script" ? "js" : "css";
  if (const std::size_t found = tag.rfind("lang="); found != none && found + 6 <= tag.size())
    named = first_word(tag.substr(found + 6));
  inject(identify(named, "a." + named), "</" + name);
}
}  // namespace languages
