#include "completion/suggest/trimming/statement.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>

#include "completion/suggest/trimming/lexing.h"
#include "completion/text.h"
#include "context_builder/syntax/statement.h"

namespace completion::trimming {
namespace {
constexpr std::size_t max_parsed_bytes = 8192;

bool begins_with_one_of(std::string_view line, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, first_word(line)) != words.end();
}

// The parser is given closers for the brackets of the context, so that it has nothing else to recover from.
std::optional<bool> parses_whole(const Language& language, std::string_view text, std::string_view mask,
                                 std::size_t begin, std::size_t end) {
  if (language.grammar.load == nullptr || end > max_parsed_bytes) return std::nullopt;
  const std::string_view tag = language.grammar.opening_tag;
  std::string source(text.find(tag.substr(0, 2)) == none ? tag : "");
  const std::size_t shift = source.size();
  source.append(text.substr(0, end)) += '\n';
  Brackets brackets(mask, 0);
  for (const std::size_t opener : brackets.open_at(end) | std::views::reverse) source += closer_of(mask[opener]);
  return context_builder::is_whole(language, source + '\n', begin + shift, end + shift);
}
}  // namespace

Wholeness wholeness_of(const Language& language, std::string_view text, std::string_view mask, std::size_t begin,
                       std::size_t end) {
  if (language.has(Language::prose)) return Wholeness::whole;
  if (end < mask.size() && mask[end] != '\n') return Wholeness::open;
  const std::string_view code = without_last_comment(mask.substr(begin, end - begin));
  if (code.empty()) return Wholeness::whole;
  // The grammars take an empty body after a colon for a whole one.
  if (is_one_of(code.back(), ":\\") || !Brackets(mask, begin).open_at(end).empty()) return Wholeness::open;
  if (const std::optional<bool> whole = parses_whole(language, text, mask, begin, begin + code.size())) {
    return *whole ? Wholeness::whole : Wholeness::open;
  }
  return is_one_of(code.back(), ";,}") ? Wholeness::whole : Wholeness::unknown;
}

bool closes_block(const Language& language, std::string_view line) {
  if (line.empty()) return false;
  if (is_closer(line.front()) || line.starts_with("</") || line.starts_with("/>")) return true;
  return language.has(Language::keyword_blocks) &&
         begins_with_one_of(line, {"end", "END", "fi", "done", "esac", "endif", "endfor", "endwhile", "endfunction"});
}

bool continues_block(const Language& language, std::string_view line) {
  if (line.starts_with('{') || line.starts_with('>')) return true;
  if (begins_with_one_of(line, {"else", "elif", "elsif", "elseif", "except", "catch", "finally", "where"})) return true;
  return language.has(Language::keyword_blocks) &&
         begins_with_one_of(line, {"then", "do", "when", "in", "rescue", "ensure"});
}

bool may_be_continued(std::string_view line) {
  return line.starts_with('}') || begins_with_one_of(line, {"if", "else", "elseif", "try", "catch"});
}
}  // namespace completion::trimming
