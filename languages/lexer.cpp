// Code, strings and comments, as the language's row describes them.
#include "languages/lexer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "languages/lexer_pass.h"
#include "support/text/ascii.h"
#include "support/text/lines.h"

namespace languages {
namespace {
using enum Language::Trait;
using support::is_word_byte;

constexpr std::array<bool, 256> byte_set(std::string_view letters) {
  std::array<bool, 256> set{};
  for (const unsigned char letter : letters) set[letter] = true;
  return set;
}

char first_of(std::string_view text) { return text.empty() ? '\n' : text.front(); }
}  // namespace

Lexer::Lexer(const Language& language)
    : frames_{{language.has(markup) ? Frame::Kind::text : Frame::Kind::code, &language}} {}

std::string Lexer::mask(std::string_view part) {
  std::string masked = Pass(*this, part).run();
  bytes_read_ += part.size();
  return masked;
}

bool Lexer::is_in_string() const { return std::ranges::count(frames_, Frame::Kind::string, &Frame::kind) > 0; }

std::string Lexer::Pass::run() && {
  std::optional<Injection>& injection = lexer_.injection_;
  if (injection) text_ = part_.substr(0, part_.find(injection->end_marker));
  while (at_ < part_.size()) {
    if (at_ >= text_.size()) {
      // As in a browser, the marker ends the injection even inside a string.
      at_ = text_.size() + injection->end_marker.size();
      lexer_.frames_.resize(injection->outer_frames);
      injection.reset();
      text_ = part_;
    } else if (const Kind kind = top().kind; kind == Kind::code) {
      read_code();
    } else if (kind == Kind::string || kind == Kind::comment) {
      read_enclosed();
    } else if (kind == Kind::heredoc) {
      read_heredoc();
    } else {
      kind == Kind::text ? read_text() : read_tag();
    }
  }
  return std::move(mask_);
}

void Lexer::Pass::fill(std::size_t bytes, char role) {
  bytes = std::min(bytes, text_.size() - at_);
  std::fill_n(mask_.data() + at_, bytes, role);
  at_ += bytes;
}

void Lexer::Pass::read_code() {
  static constexpr std::array may_matter = byte_set("\n\\\"'`/<#[~%?");
  const Language& own = language();
  const std::array also{first_of(own.comments.line), first_of(own.comments.open), first_of(top().opener),
                        first_of(top().closer)};
  for (; at_ < text_.size(); ++at_) {
    const char letter = text_[at_];
    if (may_matter[static_cast<unsigned char>(letter)] || letter == also[0] || letter == also[1] || letter == also[2] ||
        letter == also[3])
      break;
  }
  if (at_ == text_.size()) return;
  if (text_[at_] == '\n') return end_line_of_code();
  if (open_comment() || open_markup() || open_string()) return;
  if (own.has(heredocs) && begins("<<")) note_heredoc();
  if (begins(top().opener)) ++top().depth;
  if (begins(top().closer) && top().depth-- == 0) pop();
  if (text_[at_++] != '\\' || !own.has(escaped_code) || peek(0) == '\n') return;
  fill(1, is_word_byte(text_[at_]) || text_[at_] == ' ' ? text_[at_] : '_');
}

void Lexer::Pass::end_line_of_code() {
  if (!lexer_.heredoc_.empty()) {
    push({Kind::heredoc, &language(), std::exchange(lexer_.heredoc_, {})});
    return fill(1, string_start);
  }
  // An interpolation in a string of one line is most likely half typed, unless it has plainly more to come.
  if (!top().spans_lines && !is_one_of(previous(), "([,")) return pop();
  top().spans_lines = true;
  ++at_;
}

bool Lexer::Pass::open(Kind kind, std::size_t bytes, Frame frame) {
  frame.kind = kind;
  frame.language = &language();
  push(std::move(frame));
  fill(bytes, kind == Kind::comment ? comment_body : string_start);
  return true;
}

bool Lexer::Pass::open_comment() {
  const Language& own = language();
  const auto& [line, opener, closer] = own.comments;
  // Ruby's `=begin` counts only at the margin, and F#'s `(*)` is an operator.
  if (begins(opener) && (text_[at_] != '=' || previous() == '\n') && !begins("(*)")) {
    return open(Kind::comment, opener.size(),
                {.closer = std::string(closer), .opener = std::string(own.has(nested_comments) ? opener : "")});
  }
  if (!begins(line) && !(own.has(hash_comments) && begins("#") && !begins("#["))) return false;
  if (own.has(spaced_comments) && !is_one_of(previous(), " \t\n;")) return false;
  if (own.has(leading_comments) && !support::is_blank(text_.substr(0, at_).substr(support::line_start(text_, at_))))
    return false;
  if (!top().spans_lines) return false;  // f"{flags:#x}"
  if (own.has(long_brackets) && open_long_bracket(Kind::comment, line.size())) return true;
  return open(Kind::comment, 1, {.spans_lines = false});
}

bool Lexer::Pass::open_string() {
  constexpr std::size_t longest_regex = 256;
  const Language& own = language();
  if (begins(own.strings.to_line_end))
    return open(Kind::string, own.strings.to_line_end.size(), {.spans_lines = false});
  if (own.has(long_brackets) && open_long_bracket(Kind::string, 0)) return true;
  if (own.has(sigils) && open_sigil()) return true;
  if (text_[at_] != '/') return is_one_of(text_[at_], "\"'`") && open_quote();
  // A slash where an operand is due, with another on its line. In markup, `{/if}` ends a block.
  const std::string_view ahead = rest().substr(0, longest_regex);
  return own.has(regexes) && previous() != '{' && ahead.find('/', 2) < support::line_end(ahead, 0) &&
         operand_is_due() && open(Kind::string, 1, {.closer = "/", .spans_lines = false, .escape = '\\'});
}

bool Lexer::Pass::open_quote() {
  const Language& own = language();
  const Strings& strings = own.strings;
  const char quote = text_[at_];
  const std::string_view prefix = text_.substr(0, at_).substr(at_ - std::min<std::size_t>(at_, 2));
  const bool has_prefix = strings.prefixes.empty() || is_one_of(previous(), strings.prefixes) ||
                          (is_one_of(previous(), "rR@") && is_one_of(prefix.front(), strings.prefixes));
  Frame frame{.closer = {quote},
              .spans_lines = false,
              .escape = quote == '\'' && own.has(plain_singles) ? '\0' : strings.escape,
              .interpolates = has_prefix && is_one_of(quote, strings.quotes)};
  const std::string three(3, quote);
  if (quote != '"' && own.has(lisp_quotes)) return false;
  if (quote == '`') {
    frame.spans_lines = own.has(templates | raw_backticks);
    if (!own.has(templates)) frame.escape = 0;
    if (!frame.spans_lines && (strings.escape == '`' || previous() == '`' || begins(three))) return false;
  } else if (quote == '\'' && !opens_single_quote()) {
    return false;
  } else if (own.has(triple_quotes) && begins(three)) {
    frame.closer = three;
    frame.spans_lines = true;
  } else if (quote == '"' && own.has(raw_strings) && open_raw_string()) {
    return true;
  } else {
    frame.spans_lines = own.has(spanning_quotes) && (quote == '"' || !own.has(char_literals));
  }
  const std::size_t bytes = frame.closer.size();
  return open(Kind::string, bytes, std::move(frame));
}

bool Lexer::Pass::opens_single_quote() const {
  if (!language().has(char_literals)) return language().has(either_quote | escaped_code) || !is_word_byte(previous());
  constexpr std::size_t longest_escape = 12;
  const std::string_view literal = rest().substr(0, longest_escape);
  if (literal.starts_with("'\\")) return literal.find('\'', 3) != none;
  const std::size_t end = literal.find('\'', 2);
  return end != none && support::character_start(literal, end - 1) == 1;
}

bool Lexer::Pass::open_raw_string() {
  constexpr std::size_t longest_delimiter = 17;
  if (previous() == '@') return open(Kind::string, 1, {.closer = "\""});
  if (const std::size_t bracket = rest().substr(0, longest_delimiter).find('('); previous() == 'R' && bracket != none)
    return open(Kind::string, bracket + 1, {.closer = ')' + std::string(rest().substr(1, bracket - 1)) + '"'});
  const std::size_t hashes = at_ - (text_.substr(0, at_).find_last_not_of('#') + 1);
  return (hashes > 0 || previous() == 'r') && open(Kind::string, 1, {.closer = '"' + std::string(hashes, '#')});
}

bool Lexer::Pass::open_long_bracket(Kind kind, std::size_t skipped) {
  std::size_t level = 0;
  while (peek(skipped + 1 + level) == '=') ++level;
  return peek(skipped) == '[' && peek(skipped + 1 + level) == '[' &&
         open(kind, skipped + level + 2, {.closer = ']' + std::string(level, '=') + ']'});
}

bool Lexer::Pass::open_sigil() {
  if (is_word_byte(previous())) return false;
  if (text_[at_] == '?' && is_one_of(peek(1), "()[]{}\"'#") && is_one_of(previous(), " ([,")) {
    ++at_;
    fill(1, '_');
    return true;
  }
  const char delimiter = peek(2);
  if (!is_one_of(text_[at_], "~%") || !is_one_of(peek(1), "rRsSwWqQiI") || !is_one_of(delimiter, "([{/|")) return false;
  if (!is_opener(delimiter))
    return open(Kind::string, 3, {.closer = {delimiter}, .spans_lines = false, .escape = '\\'});
  return open(Kind::string, 3, {.closer = {closer_of(delimiter)}, .escape = '\\', .opener = {delimiter}});
}

bool Lexer::Pass::operand_is_due() const {
  const std::string_view before = without_last_comment(std::string_view(mask_).substr(0, at_));
  if (before.empty() || is_one_of(before.back(), "(,=:[!&|?{;~") || before.ends_with("=>")) return true;
  std::size_t start = before.size();
  while (start > 0 && is_word_byte(before[start - 1])) --start;
  return support::is_listed(before.substr(start), "return yield default case when if unless and or");
}

void Lexer::Pass::note_heredoc() {
  const bool is_shell = language().has(loose_brackets);
  if (is_shell && (previous() == '<' || begins("<<<"))) return;
  const std::size_t start = std::min(rest().find_first_not_of(is_shell ? "-~'\" " : "-~'\"", 2), rest().size());
  const std::string_view word = first_word(rest().substr(start));
  if (word.size() > 1 && support::is_capital(word.front())) lexer_.heredoc_ = word;
}

void Lexer::Pass::read_heredoc() {
  fill(support::indentation(rest()).size(), string_body);
  if (first_word(rest()) != top().closer) return fill(support::line_end(rest(), 0) + 1, string_body);
  fill(top().closer.size(), string_end);
  pop();
}

// What stands before the opener's first bracket belongs to the string.
bool Lexer::Pass::open_interpolation(const Language& inner) {
  const std::string_view openers = language().strings.interpolations;
  if (!is_one_of(text_[at_], openers)) return false;
  for (const std::string_view opener : support::split(openers, ' ')) {
    if (!begins(opener)) continue;
    if (opener == "{" && begins("{{") && !language().has(markup)) {
      fill(2, string_body);
      return true;
    }
    fill(opener.find_first_of("({"), string_body);
    const char bracket = text_[at_++];
    push({Kind::code, &inner, {closer_of(bracket)}, top().spans_lines, 0, false, {bracket}});
    return true;
  }
  return false;
}

void Lexer::Pass::read_enclosed() {
  static constexpr std::array may_matter = byte_set("\n\\`$#%{[");
  Frame& frame = top();
  const bool is_comment = frame.kind == Kind::comment;
  const char body = is_comment ? comment_body : string_body;
  const char closer = first_of(frame.closer);
  const char opener = first_of(frame.opener);
  const auto matters = [&](char letter) {
    return letter == closer || letter == opener || may_matter[static_cast<unsigned char>(letter)];
  };
  fill(std::ranges::find_if(rest(), matters) - rest().begin(), body);
  if (at_ == text_.size()) return;

  const bool is_attribute = language().has(markup) && !is_comment;
  if (text_[at_] == '\n' &&
      (!frame.spans_lines || (is_attribute && first_of(support::trim(rest().substr(0, 128))) == '<'))) {
    const bool is_broken = !frame.closer.empty();
    pop();
    // It has probably swallowed the closer of the interpolation around it.
    if (is_broken && top().kind == Kind::code && !top().closer.empty()) top().spans_lines = false;
  } else if (frame.interpolates && open_interpolation(is_attribute ? expression_language() : language())) {
    return;
  } else if (begins(frame.closer) && frame.depth == 0) {
    if (!is_comment && language().has(doubled_quotes) && peek(1) == closer) return fill(2, body);
    fill(frame.closer.size(), is_comment ? comment_end : string_end);
    pop();
  } else if (const bool opens = begins(frame.opener); opens || begins(frame.closer)) {
    opens ? ++frame.depth : --frame.depth;
    fill(frame.closer.size(), body);
  } else if (frame.closer == "/" && text_[at_] == '[') {
    // A class of a regular expression, in which a slash is a plain letter.
    const std::size_t end = rest().find_first_of("]\n");
    fill(end != none && rest()[end] == ']' && rest()[end - 1] != '\\' ? end : 1, body);
  } else {
    fill(frame.escape != 0 && text_[at_] == frame.escape ? 2 : 1, body);
  }
}
}  // namespace languages
