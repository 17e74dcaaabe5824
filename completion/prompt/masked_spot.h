// The cursor in a document whose secrets are masked, and the way back to the editor's text.
#pragma once

#include <cstddef>

#include "completion/prompt/chain.h"
#include "completion/suggestion.h"

namespace context_builder {
class Repository;
}

namespace completion {
struct MaskedSpot {
  Spot spot;
  // False inside a secret or at its end, where the model cannot know what has been typed.
  bool may_suggest = true;
  std::size_t editor_offset = 0;

  // A request and its answer refer only to places near the cursor, with no secret between it and them.
  [[nodiscard]] Request to_masked(Request request) const;
  [[nodiscard]] Suggestion to_editor(Suggestion suggestion) const;
  [[nodiscard]] Answer to_editor(Answer answer) const;
};

// Throws support::Error if the offset or the selected item lies outside the text.
[[nodiscard]] MaskedSpot masked_spot(context_builder::Repository& repository, const Document& document,
                                     std::size_t offset, const std::optional<support::Edit>& selected = std::nullopt);

// Throws support::Error, which gives the reason, if the document may enter no prompt.
void require_included(context_builder::Repository& repository, const Document& document);
}  // namespace completion
