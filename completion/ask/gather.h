// Decides what the model reads for one question.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "completion/ask/excerpts.h"
#include "context_builder/search.h"

namespace completion {
// The user's place in the file before them.
struct View {
  View(context_builder::SharedSource source, std::size_t from, std::size_t to);

  context_builder::SharedSource source;
  support::LineRange lines;  // Of the selection, or the cursor's.
  std::string selection;

  // A sentence that tells the model what "this" means.
  [[nodiscard]] std::string describe() const;
};

struct Allowance {
  std::size_t tokens = 0;
  std::size_t selection_tokens = 0;  // A selection may go past `tokens`, up to this.
};

// The selection, a little around it or the cursor, the passages, and then more of the file in view, which may be null.
// False if the selection did not fit whole.
[[nodiscard]] bool gather(Excerpts& excerpts, const View* view, std::span<const context_builder::Passage> passages,
                          Allowance allowance);
}  // namespace completion
