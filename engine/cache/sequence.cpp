#include "engine/cache/sequence.h"

#include <algorithm>
#include <cassert>

namespace engine {
void Sequence::resume(std::span<const TokenId> tokens, Prefix prefix) {
  tokens_.assign(tokens.begin(), tokens.begin() + prefix.length);
  pages_ = std::move(prefix.pages);
  own_pages_from_ = pages_.size();
  state_ = std::move(prefix.snapshot);
  since_state_ = std::move(prefix.log);
  trail_ = {};
}

Batch Sequence::view(std::size_t room) {
  if (room > 0 && length() / kernels::page_tokens < own_pages_from_) {
    --own_pages_from_;
    pages_[own_pages_from_] = memory_.pages.take_copy(pages_[own_pages_from_]);
  }
  while (pages_.size() < pages_for(length() + room)) pages_.push_back(memory_.pages.take_zeroed());

  Batch batch{.first_position = length(), .snapshot = floats_of(state_)};
  for (const Block& page : pages_) batch.pages.push_back(page.get());
  for (const Block& row : since_state_) batch.replay.push_back(floats_of(row));
  return batch;
}

Batch Sequence::prepare(std::span<const TokenId> tokens, std::size_t certain, const Keep& keep) {
  Batch batch = view(tokens.size());
  batch.tokens.assign(tokens.begin(), tokens.end());
  pending_ = {.certain = certain, .log_until = keep.log_until};
  if (!memory_.recurrent()) return batch;

  const std::size_t settled = length() + certain;
  pending_.state = state_.use_count() == 1 ? state_ : memory_.snapshots.take();
  batch.saves.push_back({settled, floats_of(pending_.state)});
  for (const auto& [position, at_checkpoint] : keep.snapshots) {
    // A snapshot at the very start is worth having only if it shortens a replay.
    if (position > settled || position < length() || (position == length() && since_state_.empty())) continue;
    const Block block = position == settled ? pending_.state : memory_.snapshots.take();
    if (position < settled) batch.saves.push_back({position, floats_of(block)});
    pending_.trail.snapshots.push_back({position, block, at_checkpoint});
  }

  pending_.trail.log_start = std::clamp(keep.log_from, length(), settled);
  for (std::size_t p = pending_.trail.log_start; p < length() + tokens.size(); ++p) {
    batch.log.push_back(floats_of(pending_.trail.log.emplace_back(memory_.log_rows.take())));
  }
  return batch;
}

void Sequence::commit(std::span<const TokenId> accepted) {
  assert(accepted.size() >= pending_.certain);
  Pending done = std::exchange(pending_, {});
  tokens_.insert(tokens_.end(), accepted.begin(), accepted.end());
  if (!memory_.recurrent()) return;

  std::vector<Block>& log = done.trail.log;
  log.resize(length() - done.trail.log_start);
  state_ = std::move(done.state);
  since_state_.assign(log.end() - (accepted.size() - done.certain), log.end());

  std::ranges::move(done.trail.snapshots, std::back_inserter(trail_.snapshots));
  if (trail_.log.empty()) trail_.log_start = done.trail.log_start;
  for (std::size_t i = 0; i < log.size() && done.trail.log_start + i < done.log_until; ++i)
    trail_.log.push_back(log[i]);
}

void Sequence::keep_current_state() {
  if (state_) trail_.snapshots.push_back({state_position(), state_, /*at_checkpoint=*/false});
  if (!trail_.log.empty()) return;
  trail_.log_start = state_position();
  trail_.log = since_state_;
}

void Sequence::publish(PrefixCache& cache, Requester requester) {
  cache.store(tokens_, pages_, std::exchange(trail_, {}), requester);
}
}  // namespace engine
