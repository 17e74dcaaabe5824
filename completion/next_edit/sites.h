// The places that the recent edits may have left wrong, for a model to rewrite.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/next_edit/situation.h"
#include "context_builder/names/calls.h"

namespace completion::next_edit {
struct Site {
  // A caller is known to be broken, and a user may be.
  enum class Kind { problem, caller, orphan, sibling, user, cursor };

  Kind kind;
  SharedSource source;
  ByteRange lines;                    // Whole ones.
  const RecentEdit* cause;            // The edit that points here.
  std::string note;                   // A diagnostic's message.
  std::string lead;                   // What the new lines must begin with.
  std::string_view name;              // That is called there, or is no longer declared.
  std::optional<names::Arity> arity;  // That a call of it must fit.
};

// The likeliest first: new diagnostics, callers of a changed signature, uses of a name that is no longer declared, and
// lines that resemble one that was changed.
[[nodiscard]] std::vector<Site> find_sites(Situation& situation);
[[nodiscard]] Site site_at_cursor(const Situation& situation);

// Those that the model is shown for a site, the oldest first. None holds a secret.
[[nodiscard]] std::vector<const RecentEdit*> evidence_for(const Situation& situation, const Site& site,
                                                          std::size_t most);

void add_callers(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites);
void add_orphans(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites);
void add_siblings(Situation& situation, const RecentEdit& edit, std::vector<Site>& sites);
}  // namespace completion::next_edit
