// Whether what a model wrote for a site is fit to show.
#pragma once

#include "completion/next_edit/sites.h"

namespace completion::next_edit {
// It changes more than the layout, follows from the recent edits, and parses as well as what it replaces.
[[nodiscard]] bool is_fit(Situation& situation, const Site& site, const Edit& edit, bool is_trained);
}  // namespace completion::next_edit
