#include "completion/suggest/rejections.h"

#include <algorithm>
#include <utility>

#include "completion/suggest/trimming/remainder.h"
#include "completion/text.h"

namespace completion {
namespace {
constexpr std::size_t most_rejections = 8;
constexpr std::chrono::minutes rejection_lifetime{1};

bool one_begins_the_other(std::string_view a, std::string_view b) { return a.starts_with(b) || b.starts_with(a); }
}  // namespace

void Rejections::note_shown(const Spot& spot, const Suggestion& suggestion) { shown_ = {spot, suggestion.text}; }

void Rejections::note_typing(const Spot& spot) {
  if (!shown_) return;
  const std::optional<std::string_view> typed = trimming::typed_between(shown_->spot, spot);
  if (!typed || typed->starts_with(shown_->text)) return shown_.reset();
  const std::size_t agreed = std::ranges::mismatch(*typed, shown_->text).in1 - typed->begin();
  if (agreed < typed->size()) reject_shown(agreed + 1);
}

void Rejections::dismiss_shown() {
  if (!shown_) return;
  shown_->was_dismissed = true;
  reject_shown(shown_->text.size());
}

void Rejections::reject_shown(std::size_t forgiven_at) {
  shown_->forgiven_at = forgiven_at;
  shown_->when = Clock::now();
  rejected_.push_front(*std::exchange(shown_, std::nullopt));
  if (rejected_.size() > most_rejections) rejected_.pop_back();
}

bool Rejections::holds(const Spot& spot, const Suggestion& suggestion) const {
  return std::ranges::any_of(rejected_, [&](const Entry& entry) {
    const std::optional<std::string_view> typed = trimming::typed_between(entry.spot, spot);
    if (!typed || Clock::now() - entry.when > rejection_lifetime) return false;
    // After a blank, the same words come with other blanks before them. Typing a blank says nothing against those.
    if (!entry.text.starts_with(*typed)) {
      return entry.was_dismissed && is_blank(*typed) && one_begins_the_other(trim(entry.text), trim(suggestion.text));
    }
    return typed->size() < entry.forgiven_at &&
           one_begins_the_other(std::string_view(entry.text).substr(typed->size()), suggestion.text);
  });
}
}  // namespace completion
