#include "completion/suggest/trimming/statement.h"

#include <algorithm>
#include <optional>

#include "completion/suggest/trimming/lexing.h"
#include "completion/suggest/trimming/parsing.h"
#include "completion/text.h"
#include "context_builder/text/words.h"

namespace completion::trimming {
namespace {
// The words that `end` is joined to in some language: `endif`, `endforeach`.
constexpr std::string_view ended_blocks =
    "if for foreach while function macro block case switch try def unless with filter set call raw verbatim comment "
    "capture module task";

// What follows `{%`, `{{`, `<%` or `<?php`, if a template's line begins so.
std::optional<std::string_view> directive_in(const Language& language, std::string_view line) {
  if (!language.has(Language::markup) && language.grammar.opening_tag.empty()) return std::nullopt;
  for (const std::string_view opener : {"{%", "{{", "<%", "<?php"}) {
    if (line.starts_with(opener))
      return line.substr(std::min(line.find_first_not_of("- ", opener.size()), line.size()));
  }
  return std::nullopt;
}

bool is_end_word(std::string_view word) {
  return word == "end" || word == "END" || (word.starts_with("end") && is_listed(word.substr(3), ended_blocks));
}
}  // namespace

Wholeness wholeness_of(const Language& language, std::string_view text, std::string_view mask, std::size_t begin,
                       std::size_t end) {
  if (language.has(Language::prose)) {
    const bool has_fence = language.has(Language::fences) && is_fence(text.substr(begin, end - begin));
    return has_fence && parses_whole(language, text, mask, begin, end) == false ? Wholeness::open : Wholeness::whole;
  }
  if (end < mask.size() && mask[end] != '\n') return Wholeness::open;
  const std::string_view code = without_last_comment(mask.substr(begin, end - begin));
  if (code.empty()) return Wholeness::whole;
  // The grammars take an empty body after a colon for a whole one.
  if (is_one_of(code.back(), ":\\") || !Brackets(mask, begin).open_at(end).empty()) return Wholeness::open;
  if (trim(code).starts_with("#[") && code.ends_with(']') && code.find('\n') == none) return Wholeness::open;
  if (language.has(Language::open_ended)) return Wholeness::unknown;
  if (language.has(Language::terminated)) {
    const bool is_in_list = !Brackets(mask, 0).open_at(end).empty();
    return code.ends_with(';') || is_in_list ? Wholeness::whole : Wholeness::unknown;
  }
  if (const std::optional<bool> whole = parses_whole(language, text, mask, begin, begin + code.size())) {
    if (*whole) return Wholeness::whole;
    if (!language.grammar.is_rough && !language.has(Language::data)) return Wholeness::open;
  }
  if (language.has(Language::keyword_blocks) && is_listed(context_builder::last_word(code), "then do else"))
    return Wholeness::open;
  return is_one_of(code.back(), ";,}") ? Wholeness::whole : Wholeness::unknown;
}

bool closes_block(const Language& language, std::string_view line) {
  if (line.empty()) return false;
  if (is_closer(line.front()) || line.starts_with("</") || line.starts_with("/>")) return true;
  if (const auto directive = directive_in(language, line))
    return is_end_word(first_word(*directive)) || directive->starts_with('/') || directive->starts_with('}');
  if (language.has(Language::markup)) return line.starts_with("{/");
  const std::string_view word = first_word(line);
  return is_listed(word, language.block_ends) ||
         (language.has(Language::keyword_blocks) && (is_end_word(word) || is_listed(word, "fi done esac")));
}

bool continues_block(const Language& language, std::string_view line) {
  constexpr std::string_view branches = "else elif elsif elseif except catch finally where";
  if (const auto directive = directive_in(language, line))
    return is_listed(first_word(*directive), branches) || is_listed(first_word(*directive), "when empty");
  if (language.has(Language::markup)) return line.starts_with("{:") || line.starts_with('>');
  if (line.starts_with('>') || (line.starts_with('{') && !language.has(Language::keyed))) return true;
  return is_listed(first_word(line), branches) ||
         (language.has(Language::keyword_blocks) && is_listed(first_word(line), "then do when in rescue ensure"));
}

bool may_be_continued(std::string_view line) {
  return line.starts_with('}') || is_listed(first_word(line), "if else elseif try catch");
}
}  // namespace completion::trimming
