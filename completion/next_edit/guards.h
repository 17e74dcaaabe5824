// Keeps an edit that would break the code from being offered.
#pragma once

#include "context_builder/names/blocks.h"
#include "support/text/edits.h"

namespace completion::next_edit {
// It parses only a few kilobytes around the edit, before and after, so the size of the file does not count.
[[nodiscard]] bool parses_as_well(const context_builder::names::Blocks& blocks, const support::Edit& edit);
// False if it brings in a name that the file has only as a local variable of other places.
[[nodiscard]] bool stays_in_scope(const context_builder::names::Blocks& blocks, const support::Edit& edit);

// Whether it would replace a masked value, or write the placeholder into the user's code.
[[nodiscard]] bool involves_secret(std::string_view text, const support::Edit& edit);
}  // namespace completion::next_edit
