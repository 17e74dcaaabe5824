#include "engine/tokenizer/word_splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <cassert>
#include <limits>
#include <string>

#include "engine/tokenizer/unicode.h"
#include "support/error.h"
#include "support/text/utf8.h"

namespace engine {
namespace {
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// PCRE2's \s also takes U+180E, which Unicode and the reference's regex library do not count as white space.
std::string with_unicode_spaces(std::string_view pattern) {
  std::string result(pattern);
  for (const auto& [from, to] : {std::pair{"\\s", "\\p{White_Space}"}, std::pair{"\\S", "\\P{White_Space}"}}) {
    for (auto at = result.find(from); at != std::string::npos; at = result.find(from, at)) result.replace(at, 2, to);
  }
  return result;
}

pcre2_code* compile(const std::string& pattern) {
  int failure = 0;
  PCRE2_SIZE failure_offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                                   PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED, &failure, &failure_offset, nullptr);
  if (code == nullptr)
    throw support::Error("PCRE2 cannot compile the tokenizer's pattern", "install PCRE2 10.40 or later");
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where this fails, matching interprets the pattern instead.
  return code;
}
}  // namespace

struct WordSplitter::Pattern {
  Owned<pcre2_code> code;
  Owned<pcre2_match_context> limits{pcre2_match_context_create(nullptr), pcre2_match_context_free};

  void for_each_match(std::string_view valid_text, const std::function<void(std::string_view)>& visit) const {
    const Owned<pcre2_match_data> match(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
    for (std::size_t at = 0; at < valid_text.size(); at = bounds[1]) {
      const int result = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(valid_text.data()), valid_text.size(), at,
                                     PCRE2_NO_UTF_CHECK, match.get(), limits.get());
      if (result < 0) throw support::Error("a word is too long to tokenize", "shorten the text");
      assert(bounds[1] > at);
      visit(valid_text.substr(at, bounds[1] - at));
    }
  }
};

WordSplitter::WordSplitter(const Split& split)
    : pattern_(new Pattern{{compile(with_unicode_spaces(split.pattern)), pcre2_code_free}}), composes_(split.composes) {
  // The patterns take linear time, so the guard against runaway backtracking would only refuse long runs of blanks.
  pcre2_set_match_limit(pattern_->limits.get(), std::numeric_limits<std::uint32_t>::max());
}

WordSplitter::~WordSplitter() = default;

void WordSplitter::for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) const {
  while (!text.empty()) {
    const std::string_view valid = text.substr(0, support::valid_utf8_length(text));
    pattern_->for_each_match(composes_ ? std::string_view(to_nfc(valid)) : valid, visit);
    text.remove_prefix(valid.size());

    const std::string_view invalid = text.substr(0, invalid_utf8_length(text));
    if (!invalid.empty()) visit(invalid);
    text.remove_prefix(invalid.size());
  }
}
}  // namespace engine
