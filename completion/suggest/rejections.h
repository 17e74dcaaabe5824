// The suggestions that the user has just turned down, so that they are not offered again.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "completion/prompt/chain.h"
#include "completion/suggestion.h"
#include "completion/warm/mailbox.h"

namespace completion {
class Rejections {
 public:
  void note_shown(const Spot& spot, const Suggestion& suggestion);
  // Call it for each automatic request. It notices that the user has typed something other than what was shown.
  void note_typing(const Spot& spot);
  void dismiss_shown();
  void clear() { rejected_.clear(); }

  // Whether this is a rejected suggestion again: what is left of it, a start of it, or a longer form.
  [[nodiscard]] bool holds(const Spot& spot, const Suggestion& suggestion) const;

 private:
  struct Entry {
    Spot spot;
    std::string text;
    // A user who types this much of the text after all had only mistyped it.
    std::size_t forgiven_at = std::string::npos;
    Clock::time_point when;
    bool was_dismissed = false;
  };

  void reject_shown(std::size_t forgiven_at);

  std::optional<Entry> shown_;
  std::deque<Entry> rejected_;  // The latest first.
};
}  // namespace completion
