// A lexer for strings and comments, driven by the language's traits. Unlike a parser's, it is right about text that
// stops halfway.
#include "languages/lexer.h"

#include <algorithm>
#include <array>
#include <optional>

#include "support/text/ascii.h"
#include "support/text/lines.h"

namespace languages {
namespace {
using enum Language::Trait;
using support::character_start;
using support::is_word_byte;
using support::line_end;
using support::line_start;
using support::trim_end;

struct Enclosure {
  std::size_t opener_size;
  std::string closer;  // Empty where the end of the line closes it.
  bool escapes = false;
  bool spans_lines = false;
  bool is_comment = false;
};

// A `${…}` may hold backticks of its own. Gives the place of its `}`, or 0 unless `text` begins with a whole one.
std::size_t interpolation_end(std::string_view text) {
  constexpr std::size_t longest_interpolation = 512;
  if (!text.starts_with("${")) return 0;
  for (std::size_t at = 1, depth = 0; at < std::min(text.size(), longest_interpolation); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at;
  }
  return 0;
}

class Masker {
 public:
  Masker(const Language& language, std::string_view text) : language_(language), text_(text), mask_(text) {}

  std::string run() && {
    std::array<bool, 256> may_matter{};
    for (const std::string_view letters : {std::string_view("\n\\\"'`/<#"), language_.comments.line.substr(0, 1),
                                           language_.comments.open.substr(0, 1)}) {
      for (const unsigned char letter : letters) may_matter[letter] = true;
    }
    while (at_ < text_.size()) may_matter[static_cast<unsigned char>(text_[at_])] ? step() : static_cast<void>(++at_);
    return std::move(mask_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  [[nodiscard]] char previous() const { return at_ > 0 ? text_[at_ - 1] : '\n'; }

  void step() {
    if (text_[at_] == '\n' && !heredoc_.empty()) return read_heredoc();
    std::optional<Enclosure> found = comment();
    if (!found) found = string();
    if (found) return read(*found);
    if (language_.has(heredocs) && rest().starts_with("<<")) note_heredoc();
    at_ += text_[at_] == '\\' && !rest().starts_with("\\\n") ? 2 : 1;
  }

  [[nodiscard]] std::optional<Enclosure> comment() const {
    const auto begins = [&](std::string_view opener) { return !opener.empty() && rest().starts_with(opener); };
    // Ruby's `=begin` counts only at the margin.
    if (begins(language_.comments.open) && (text_[at_] != '=' || previous() == '\n')) {
      return Enclosure{language_.comments.open.size(), std::string(language_.comments.close), false, true, true};
    }
    if (language_.has(spaced_comments) && !is_one_of(previous(), " \t\n;")) return std::nullopt;
    if (begins(language_.comments.line) || (language_.has(hash_comments) && begins("#") && !begins("#["))) {
      return Enclosure{.opener_size = 1, .is_comment = true};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Enclosure> string() const {
    const char quote = text_[at_];
    if (quote == '/') return is_regex() ? std::optional(Enclosure{1, "/", true}) : std::nullopt;
    if (!is_one_of(quote, "\"'`")) return std::nullopt;
    const std::string three(3, quote);
    if (quote == '`') {
      if (language_.has(templates | raw_backticks)) return Enclosure{1, "`", language_.has(templates), true};
      return previous() == '`' || rest().starts_with(three) ? std::nullopt : std::optional(Enclosure{1, "`"});
    }
    if (quote == '\'' && !opens_single_quote()) return std::nullopt;
    if (language_.has(triple_quotes) && rest().starts_with(three)) return Enclosure{3, three, true, true};
    if (quote == '\'') return Enclosure{1, "'", !language_.has(loose_brackets)};
    if (std::optional<Enclosure> raw = language_.has(raw_strings) ? raw_string() : std::nullopt) return raw;
    return Enclosure{1, "\"", true, language_.has(spanning_quotes)};
  }

  [[nodiscard]] bool opens_single_quote() const {
    if (!language_.has(char_literals)) return language_.has(indented_blocks) || !is_word_byte(previous());
    constexpr std::size_t longest_escape = 12;
    const std::string_view literal = rest().substr(0, longest_escape);
    if (literal.starts_with("'\\")) return literal.find('\'', 3) != none;
    const std::size_t end = literal.find('\'', 2);
    return end != none && character_start(literal, end - 1) == 1;
  }

  [[nodiscard]] std::optional<Enclosure> raw_string() const {
    constexpr std::size_t longest_delimiter = 17;
    if (previous() == '@') return Enclosure{1, "\"", false, true};
    if (const std::size_t bracket = rest().substr(0, longest_delimiter).find('(');
        previous() == 'R' && bracket != none) {
      return Enclosure{bracket + 1, ')' + std::string(rest().substr(1, bracket - 1)) + '"', false, true};
    }
    const std::size_t letter = text_.substr(0, at_).find_last_not_of('#');
    if (letter == none || text_[letter] != 'r') return std::nullopt;
    return Enclosure{1, '"' + std::string(at_ - letter - 1, '#'), false, true};
  }

  // A slash where an operand is due, with another on its line.
  [[nodiscard]] bool is_regex() const {
    constexpr std::size_t longest_regex = 256;
    if (!language_.has(regexes)) return false;
    const std::string_view before = trim_end(std::string_view(mask_).substr(0, at_));
    const bool operand_is_due =
        before.empty() || is_one_of(before.back(), "(,=:[!&|?{;~") || before.ends_with("return");
    const std::string_view ahead = rest().substr(0, longest_regex);
    return operand_is_due && ahead.find('/', 2) < line_end(ahead, 0);
  }

  void note_heredoc() {
    const bool is_shell = language_.has(loose_brackets);
    if (is_shell && (previous() == '<' || rest().starts_with("<<<"))) return;
    const std::size_t start = std::min(rest().find_first_not_of(is_shell ? "-'\" " : "-~'\"", 2), rest().size());
    const std::string_view word = first_word(rest().substr(start));
    if (word.size() > 1 && support::is_capital(word.front())) heredoc_ = word;
  }

  void read_heredoc() {
    std::size_t word = at_;
    do {
      word = std::min(text_.find_first_not_of(" \t\n", line_end(text_, word)), text_.size());
    } while (word < text_.size() && first_word(text_.substr(word)) != heredoc_);
    fill(word, string_body);
    fill(word + heredoc_.size(), string_end);
    heredoc_ = {};
  }

  void read(const Enclosure& enclosure) {
    fill(at_ + enclosure.opener_size, enclosure.is_comment ? comment_body : string_start);
    const std::string_view closer = enclosure.closer;
    std::size_t end = at_;
    const auto closes = [&] {
      return !closer.empty() && text_[end] == closer.front() && text_.substr(end).starts_with(closer);
    };
    while (end < text_.size() && !closes() && (enclosure.spans_lines || text_[end] != '\n')) {
      if (text_[end] == '$' && closer == "`" && language_.has(templates)) end += interpolation_end(text_.substr(end));
      end += enclosure.escapes && text_[end] == '\\' ? 2 : 1;
    }
    fill(end, enclosure.is_comment ? comment_body : string_body);
    if (end < text_.size() && closes()) fill(end + closer.size(), enclosure.is_comment ? comment_end : string_end);
  }

  void fill(std::size_t end, char role) {
    end = std::min(end, text_.size());
    std::fill(mask_.data() + at_, mask_.data() + end, role);
    at_ = end;
  }

  const Language& language_;
  std::string_view text_;
  std::string mask_;
  std::size_t at_ = 0;
  std::string_view heredoc_;  // The word that ends the one that begins on the next line.
};
}  // namespace

std::string code_mask(const Language& language, std::string_view text) { return Masker(language, text).run(); }

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_byte) - text.begin());
}

std::string_view without_last_comment(std::string_view mask) {
  constexpr std::array ignored{' ', '\t', '\n', comment_body, comment_end};
  return mask.substr(0, mask.find_last_not_of({ignored.data(), ignored.size()}) + 1);
}

const std::vector<std::size_t>& Brackets::open_at(std::size_t position) {
  constexpr std::size_t most_in_the_way = 4;
  for (; read_ < position; ++read_) {
    const char letter = mask_[read_];
    if (is_opener(letter)) open_.push_back(read_);
    if (!is_closer(letter)) continue;
    // Only a brace gets past a brace.
    std::size_t depth = 0;
    const auto opener = [&] { return mask_[open_[open_.size() - 1 - depth]]; };
    while (depth < std::min(open_.size(), most_in_the_way) && closer_of(opener()) != letter && opener() != '{') ++depth;
    if (depth < open_.size() && closer_of(opener()) == letter) {
      open_.resize(open_.size() - depth - 1);
    } else {
      unmatched_.push_back(read_);
    }
  }
  return open_;
}

std::size_t statement_start(std::string_view mask, std::size_t position) {
  std::size_t unopened = 0;
  for (std::size_t at = position; at > 0; --at) {
    const char letter = mask[at - 1];
    if (letter == '\n' && unopened == 0) return at;
    if (is_closer(letter)) ++unopened;
    if (is_opener(letter) && unopened > 0) --unopened;
  }
  return unopened == 0 ? 0 : line_start(mask, position);
}
}  // namespace languages
