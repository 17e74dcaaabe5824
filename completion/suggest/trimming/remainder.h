// What is left of a suggestion once the user has typed or accepted its start.
#pragma once

#include <optional>
#include <string_view>

#include "completion/prompt/chain.h"
#include "completion/suggestion.h"

namespace completion::trimming {
// What was typed between two spots, if nothing else has changed near them but the closers after the cursor.
[[nodiscard]] std::optional<std::string_view> typed_between(const Spot& then, const Spot& now);

// Accepting it `now` gives the text that accepting `suggestion` would have given `then`. Nothing if it would add
// nothing, or if the user has gone another way.
[[nodiscard]] std::optional<Suggestion> remainder_of(const Suggestion& suggestion, const Spot& then, const Spot& now);

// Where a suggestion ends with the closers that it would replace, the file's own stay, and the cursor stops before
// them.
[[nodiscard]] Suggestion leaving_closers(Suggestion suggestion, std::string_view document);

// The document and the cursor once the suggestion is accepted.
[[nodiscard]] Spot after_accepting(const Suggestion& suggestion, const Spot& spot);
}  // namespace completion::trimming
