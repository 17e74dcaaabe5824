#include "engine/remote/cache_estimate.h"

#include <algorithm>
#include <utility>

namespace engine::remote {
namespace {
constexpr std::size_t most_prompts = 16;
// Prompts that part this near their ends are keys at one spot, and must not push out those of other windows.
constexpr std::size_t tail_tokens = 64;
constexpr Seconds time_to_notice{2};

std::size_t shared_length(std::span<const TokenId> one, std::span<const TokenId> other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

bool are_alike(std::span<const TokenId> one, std::span<const TokenId> other) {
  return 2 * shared_length(one, other) >= std::min(one.size(), other.size());
}
}  // namespace

std::size_t CacheEstimate::warm_tokens(std::span<const TokenId> prompt) const {
  const std::scoped_lock lock(mutex_);
  std::size_t longest = 0;
  for (const std::vector<TokenId>& known : prompts_) longest = std::max(longest, shared_length(prompt, known));
  return longest;
}

void CacheEstimate::add(std::span<const TokenId> computed) {
  if (warm_tokens(computed) == computed.size()) return;
  const std::scoped_lock lock(mutex_);
  prompts_.remove_if([&](const std::vector<TokenId>& known) {
    const std::size_t shared = shared_length(computed, known);
    return known.size() - shared <= std::min(tail_tokens, shared / 2);
  });
  prompts_.emplace_front(computed.begin(), computed.end());
  if (prompts_.size() > most_prompts) prompts_.pop_back();
}

void CacheEstimate::clear() {
  const std::scoped_lock lock(mutex_);
  prompts_.clear();
}

void CacheEstimate::note_ended(int slot, std::vector<TokenId> prompt) {
  slots_.remove_if([&](const Slot& known) { return known.id == slot; });
  slots_.push_front({slot, std::move(prompt)});
  if (slots_.size() > most_prompts) slots_.pop_back();
}

void CacheEstimate::note_dropped(std::span<const TokenId> prompt) {
  const auto slot = std::ranges::find_if(slots_, [&](const Slot& known) { return are_alike(prompt, known.prompt); });
  if (slot != slots_.end()) slot->dropped = Clock::now();
}

std::optional<int> CacheEstimate::slot_to_wait_for(std::span<const TokenId> prompt) const {
  const auto slot = std::ranges::find_if(slots_, [&](const Slot& known) { return are_alike(prompt, known.prompt); });
  if (slot == slots_.end() || !slot->dropped || Clock::now() - *slot->dropped > time_to_notice) return std::nullopt;
  return slot->id;
}
}  // namespace engine::remote
