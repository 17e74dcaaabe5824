// Compares two short texts word by word.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "support/text/edits.h"

namespace completion::next_edit {
using Words = std::vector<std::string_view>;

// Views of the text: its words and numbers, its line ends, and each other sign. Blanks are left out.
[[nodiscard]] Words tokens_of(std::string_view text);
[[nodiscard]] bool is_identifier(std::string_view token);
// A name that a program gives to something, so no keyword.
[[nodiscard]] bool is_own_name(std::string_view token);
[[nodiscard]] bool has_run(std::span<const std::string_view> tokens, std::span<const std::string_view> run);

// Ascending. Each reaches from one common token to the next, so it includes the blanks on both sides.
[[nodiscard]] std::vector<support::Change> token_changes(std::string_view before, std::string_view after);

// The one edit that turns `before` into `after`, by whole lines where it only inserts or deletes some, and else by
// whole words.
[[nodiscard]] support::Edit trimmed_edit(std::string_view before, std::string_view after);
}  // namespace completion::next_edit
