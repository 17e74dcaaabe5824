// The numbered lines that one question brings into a conversation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "completion/ask/ask.h"
#include "context_builder/budget.h"
#include "context_builder/syntax/source.h"

namespace completion {
// Hashes of path, number and text, so a line that has changed or moved counts as new.
using ShownLines = std::unordered_set<std::size_t>;

// Lines that earlier turns have shown are sources like any other, and count against the limits, but are not repeated.
class Excerpts {
 public:
  Excerpts(context_builder::TokenCounter count, const ShownLines& earlier)
      : count_(std::move(count)), earlier_(earlier) {}

  // Takes all of the lines, if `tokens` then stays within the limit, or else none.
  bool take(const context_builder::SharedSource& source, support::LineRange lines, std::size_t limit);
  // Takes as many of the first lines as fit, and says how many.
  std::uint32_t take_start(const context_builder::SharedSource& source, support::LineRange lines, std::size_t limit);

  [[nodiscard]] std::size_t tokens() const { return tokens_; }
  // Files in the order of their first taking.
  [[nodiscard]] std::vector<Reference> sources() const;
  // In the opposite order, so that the best stands next to the question.
  [[nodiscard]] std::string text() const;
  void add_to(ShownLines& shown) const;

 private:
  struct File {
    context_builder::SharedSource source;
    std::set<std::uint32_t> lines;
    std::set<std::uint32_t> headings;  // The lines that name the definitions around those.
  };

  context_builder::TokenCounter count_;
  const ShownLines& earlier_;
  std::vector<File> files_;
  std::size_t tokens_ = 0;
};
}  // namespace completion
