// tree-sitter's parser under a time limit. Only this folder sees its types.
#pragma once

#include <tree_sitter/api.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string_view>

#include "languages/language.h"
#include "support/os/thread_time.h"
#include "support/text/ascii.h"

namespace context_builder {
template <auto release>
struct Release {
  void operator()(auto* handle) const { release(handle); }
};

class Deadline {
 public:
  explicit Deadline(std::chrono::microseconds limit) : end_(support::thread_time() + limit) {}

  // tree-sitter's progress callback. It comes every few microseconds, and reading the clock is a system call.
  template <typename State>
  static bool check(State* state) {
    auto& self = *static_cast<Deadline*>(state->payload);
    if (++self.calls_ % 16 == 0 && support::thread_time() > self.end_) self.passed_ = true;
    return self.passed_;
  }
  [[nodiscard]] bool passed() const { return passed_; }

 private:
  std::chrono::nanoseconds end_;
  unsigned calls_ = 0;
  bool passed_ = false;
};

using Tree = std::unique_ptr<TSTree, Release<ts_tree_delete>>;

// The scanners of Markdown and YAML overrun a buffer when some 250 blocks are nested. Each takes a blank or a marker at
// the start of a line.
[[nodiscard]] inline bool may_overrun_scanner(const languages::Language& language, std::string_view text) {
  constexpr std::size_t deepest = 200;
  if (!language.has(languages::Language::fences | languages::Language::keyed)) return false;
  return std::ranges::any_of(support::split(text, '\n'), [](std::string_view line) {
    return std::min(line.find_first_not_of(" \t>-+*?:.)0123456789"), line.size()) > deepest;
  });
}

// Null once the deadline has passed. With a `range`, only that part of the text is read.
[[nodiscard]] inline Tree parse_tree(const languages::Language& language, std::string_view text, Deadline& deadline,
                                     const TSRange* range = nullptr) {
  if (may_overrun_scanner(language, text)) return nullptr;
  const std::unique_ptr<TSParser, Release<ts_parser_delete>> parser(ts_parser_new());
  ts_parser_set_language(parser.get(), language.grammar.load());
  if (range != nullptr) ts_parser_set_included_ranges(parser.get(), range, 1);
  const auto read = [](void* payload, std::uint32_t offset, TSPoint, std::uint32_t* length) {
    std::string_view rest = *static_cast<std::string_view*>(payload);
    rest.remove_prefix(std::min<std::size_t>(offset, rest.size()));
    *length = rest.size();
    return rest.data();
  };
  return Tree(ts_parser_parse_with_options(parser.get(), nullptr,
                                           {.payload = &text, .read = read, .encoding = TSInputEncodingUTF8},
                                           {.payload = &deadline, .progress_callback = Deadline::check<TSParseState>}));
}
}  // namespace context_builder
