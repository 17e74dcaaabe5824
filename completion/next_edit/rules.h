// The next edits that need no model. Each `offer_` gives its candidates to `take`, the best first, and says whether one
// was taken.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "completion/next_edit/situation.h"

namespace completion::next_edit {
struct Rename {
  std::string_view old_name;
  std::string_view new_name;
  names::Found declaration;
  std::uint64_t latest_edit = 0;
  // The user has made the same change where the name means something else, so they are after the word itself.
  bool is_sweeping = false;
};

// The latest first.
[[nodiscard]] std::vector<Rename> find_renames(Situation& situation);
bool offer_stale_use(Situation& situation, const Rename& rename, const Take& take);
// The other occurrences of the old name, if the rename is sweeping.
bool offer_namesake(Situation& situation, const Rename& rename, const Take& take);

// The next match of an edit that was made twice. A rename has a scope, so it is no such edit.
bool offer_repeat(Situation& situation, std::span<const Rename> renames, const Take& take);

// The arguments of a call, where this edit has removed a parameter or changed their order.
bool offer_arguments(Situation& situation, const RecentEdit& edit, const Take& take);

// For a name that the latest edits brought into the cursor's file.
bool offer_import(Situation& situation, std::span<const Rename> renames, const Take& take);
// For a name whose last use in that file they have removed.
bool offer_unused_import(Situation& situation, const Take& take);
}  // namespace completion::next_edit
