#include "completion/refactor/likeness.h"

#include <algorithm>
#include <span>

#include "support/text/ascii.h"

namespace completion {
namespace {
using TokenKind = SourceToken::Kind;

std::size_t count_of(const Row& row, TokenKind kind) {
  return std::ranges::count(row.tokens, kind, &SourceToken::kind);
}

// Beside names, all the words of a row's strings weigh as much as one name: a message may change freely.
double weight_of(const SourceToken& token, std::size_t names, std::size_t words) {
  if (token.kind == TokenKind::mark) return token.is_code_mark(token.text) && names > 0 ? 0.1 : 0.01;
  if (token.kind == TokenKind::keyword) return 0.5;
  return token.kind == TokenKind::word && names > 0 ? 1.0 / static_cast<double>(words) : 1;
}

bool is_separator(const SourceToken& token) {
  return token.is_code_mark(",&|") || (token.kind == TokenKind::keyword && support::is_listed(token.text, "and or"));
}

std::ptrdiff_t separators_in(const Row& row) {
  return std::ranges::count_if(std::span(row.tokens).first(row.tokens.size() - 1), is_separator);
}

std::string_view first_word_of(const Row& row) {
  const auto word =
      std::ranges::find_if(row.tokens, [](const SourceToken& token) { return token.kind != TokenKind::mark; });
  return word != row.tokens.end() ? word->text : "";
}

// A keyword that does something by itself, unless another has taken its place or an arrow now implies it.
std::optional<std::string_view> dropped_keyword(const std::vector<const SourceToken*>& missing,
                                                const std::vector<const SourceToken*>& added, const Row& new_row) {
  constexpr std::string_view effective =
      "return raise throw yield await async defer go export synchronized private protected static final unless";
  const auto replaces = [](const SourceToken* token) {
    return token->kind == TokenKind::keyword && !token->role.is_typing;
  };
  if (std::ranges::any_of(added, replaces) || new_row.spelling.find("=>") != std::string_view::npos)
    return std::nullopt;
  for (const SourceToken* token : missing) {
    if (token->kind == TokenKind::keyword && support::is_listed(token->text, effective)) return token->text;
  }
  return std::nullopt;
}

// An item of a list or a condition in which every name is missing.
std::optional<std::string_view> dropped_item(const Row& row, const std::vector<const SourceToken*>& missing) {
  const auto is_boundary = [](const SourceToken& token) { return is_separator(token) || token.is_code_mark("()[]{}"); };
  for (auto first = row.tokens.begin(); first != row.tokens.end();) {
    const auto end = std::find_if(first, row.tokens.end(), is_boundary);
    const auto is_missing = [&](const SourceToken& token) { return std::ranges::count(missing, &token) > 0; };
    const bool is_item =
        (first != row.tokens.begin() && is_separator(first[-1])) || (end != row.tokens.end() && is_separator(*end));
    const bool keeps_nothing = std::all_of(first, end, [&](const SourceToken& token) {
      return token.kind == TokenKind::mark || token.kind == TokenKind::keyword || is_missing(token);
    });
    if (is_item && keeps_nothing && std::any_of(first, end, is_missing))
      return std::find_if(first, end, is_missing)->text;
    first = end == row.tokens.end() ? end : end + 1;
  }
  return std::nullopt;
}
}  // namespace

void TokenBag::add(const Row& row) {
  for (const SourceToken& token : row.tokens) ++counts_[token.text];
}

bool TokenBag::holds(std::string_view text) const {
  const auto found = counts_.find(text);
  return found != counts_.end() && found->second > 0;
}

bool TokenBag::take(std::string_view text) {
  if (!holds(text)) return false;
  --counts_[text];
  return true;
}

std::string key_of(const Row& row) {
  std::string key(1, row.is_comment ? '#' : ' ');
  for (const SourceToken& token : row.tokens) {
    if (&token == &row.tokens.back() && token.is_code_mark(",;")) continue;
    key.append(token.is_mark("'") ? "\"" : token.text).append(" ");
  }
  return key;
}

std::string shape_of(const Row& row) {
  std::string shape;
  for (const SourceToken& token : row.tokens) {
    if (token.role.is_typing) continue;
    if (token.role.kind == context_builder::ByteRole::Kind::string) {
      if (!shape.ends_with('s')) shape += 's';
    } else if (token.kind == TokenKind::keyword || token.kind == TokenKind::mark) {
      shape.append(token.text).append(" ");
    } else {
      shape += '\n';
    }
  }
  return shape;
}

Likeness compare(const Row& old_row, const Row& new_row) {
  const std::size_t names = count_of(old_row, TokenKind::name);
  const std::size_t words = count_of(old_row, TokenKind::word);
  TokenBag unused(new_row);
  Likeness likeness;
  double whole = 0;
  std::size_t shared = 0;
  std::size_t kept_names = 0;
  std::size_t kept_words = 0;
  bool shares_more_than_its_start = false;
  for (const SourceToken& token : old_row.tokens) {
    const double weight = weight_of(token, names, words);
    whole += weight;
    if (!unused.take(token.text)) continue;
    ++shared;
    likeness.kept += weight;
    kept_words += token.kind == TokenKind::word ? 1 : 0;
    kept_names += token.kind == TokenKind::name ? 1 : 0;
    if (token.kind == TokenKind::name || token.kind == TokenKind::number ||
        (token.kind == TokenKind::word && names == 0)) {
      ++likeness.shared_names;
      shares_more_than_its_start |= &token != old_row.tokens.data();
    }
  }
  likeness.kept /= whole;
  likeness.score = likeness.kept + static_cast<double>(shared) / static_cast<double>(new_row.tokens.size());

  const bool is_text = old_row.is_comment || std::ranges::none_of(old_row.tokens, [](const SourceToken& token) {
                         return token.role.kind != context_builder::ByteRole::Kind::string;
                       });
  const bool starts_alike = old_row.tokens.front().text == new_row.tokens.front().text;
  // With the same shape, it is enough that one name stays, that the strings stay, or that only values change.
  const bool only_values_differ = kept_names == names && count_of(new_row, TokenKind::name) == names;
  likeness.is_new_version =
      (likeness.kept >= 0.5 && (likeness.shared_names > 0 || names + words == 0)) ||
      (!is_text && starts_alike && shares_more_than_its_start && likeness.kept >= 0.3) ||
      (!is_text && (likeness.shared_names > 0 || (words > 0 && kept_words == words) || only_values_differ) &&
       shape_of(old_row) == shape_of(new_row));
  // Another key is another setting.
  if (old_row.starts_with_key && first_word_of(old_row) != first_word_of(new_row)) likeness.is_new_version = false;
  return likeness;
}

bool are_alike(std::string_view one, std::string_view other) {
  constexpr std::size_t longest = 128;
  const std::string first = support::lower_case(one.substr(0, longest));
  const std::string second = support::lower_case(other.substr(0, longest));
  return 2 * support::edit_distance(first, second) <= std::max(first.size(), second.size());
}

bool gains_ellipsis(const Row& old_row, const Row& new_row) {
  const auto has = [](const Row& row) {
    return row.spelling.find("...") != row.spelling.npos || row.spelling.find("…") != row.spelling.npos;
  };
  return has(new_row) && !has(old_row);
}

std::optional<std::string_view> dropped_part(const Row& old_row, const Row& new_row,
                                             std::vector<const SourceToken*> missing) {
  std::vector<const SourceToken*> added;
  TokenBag unused(old_row);
  // Types come last, so that of two colons it is the type's that counts as new.
  for (const bool typing : {false, true}) {
    for (const SourceToken& token : new_row.tokens) {
      if (token.role.is_typing == typing && !unused.take(token.text)) added.push_back(&token);
    }
  }
  if (const auto keyword = dropped_keyword(missing, added, new_row)) return keyword;
  const auto is_syntax = [](const SourceToken* token) {
    return token->kind == TokenKind::mark || token->kind == TokenKind::keyword;
  };
  std::erase_if(missing, is_syntax);
  if (missing.empty()) return std::nullopt;

  const auto count = [](const std::vector<const SourceToken*>& tokens, const auto& test) {
    return std::ranges::count_if(tokens, [&](const SourceToken* token) { return test(*token); });
  };
  const auto is_name = [](const SourceToken& token) { return token.kind == TokenKind::name; };
  const auto is_word = [](const SourceToken& token) { return token.kind == TokenKind::word; };
  const auto decorates = [](const SourceToken& token) { return token.role.in_decorator; };
  if (count(missing, decorates) > 0 && count(added, decorates) == 0) return missing.front()->text;
  if (count(missing, is_word) > 0 && gains_ellipsis(old_row, new_row)) return missing.front()->text;

  // A type makes up only for a type, a constant not for code, and an operator for one name at most.
  const bool only_types_are_missing =
      std::ranges::all_of(missing, [](const auto* token) { return token->role.is_typing; });
  const std::ptrdiff_t made_up = count(added, [&](const SourceToken& token) {
    if (token.role.is_typing && !only_types_are_missing) return false;
    if (token.kind == TokenKind::mark) return !new_row.is_comment && missing.size() == 1 && !token.is_mark("(),;'\"");
    return token.kind != TokenKind::constant || count(missing, is_name) == 0;
  });
  // A message beside code may be cut to any length, and the rest of a row may not.
  constexpr std::ptrdiff_t much_more = 3;
  const std::ptrdiff_t lost =
      std::ssize(missing) - (count_of(old_row, TokenKind::name) > 0 ? count(missing, is_word) : 0);
  if (made_up == 0 || lost >= made_up + much_more) return missing.front()->text;
  if (old_row.is_comment || separators_in(new_row) >= separators_in(old_row)) return std::nullopt;
  return dropped_item(old_row, missing);
}
}  // namespace completion
