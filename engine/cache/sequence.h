// The state of one text that is being extended: it plans each batch's memory, and keeps what the cache should get.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/cache/prefix_cache.h"
#include "engine/model/forward.h"

namespace engine {
// What a recurrent model should keep of a batch.
struct Keep {
  struct Place {
    std::size_t position;
    bool at_checkpoint;
  };
  std::span<const Place> snapshots;  // Those outside the batch are passed over.
  std::size_t log_from = 0;          // The cache gets the log rows of the positions from here,
  std::size_t log_until = 0;         // up to here.
};

class Sequence {
 public:
  explicit Sequence(StateMemory& memory) : memory_(memory) {}

  // Starts again from a prefix of `tokens`.
  void resume(std::span<const TokenId> tokens, Prefix prefix);

  [[nodiscard]] std::size_t length() const { return tokens_.size(); }
  [[nodiscard]] std::span<const TokenId> tokens() const { return tokens_; }
  [[nodiscard]] const std::vector<Block>& pages() const { return pages_; }
  // Where the recurrent state stands; the tokens after it are replayed.
  [[nodiscard]] std::size_t state_position() const { return length() - since_state_.size(); }

  // The sequence as it stands, with room for more tokens and no tokens yet.
  [[nodiscard]] Batch view(std::size_t room);
  // The first `certain` tokens will stay. The rest are drafts: they are logged and do not enter the state, so rejecting
  // one undoes nothing, and accepting one replays its row at the start of the next batch.
  [[nodiscard]] Batch prepare(std::span<const TokenId> tokens, std::size_t certain, const Keep& keep);
  // Call once the batch has run, with those of its tokens that stay.
  void commit(std::span<const TokenId> accepted);

  // Gives the cache the committed tokens, and what was kept of them.
  void publish(PrefixCache& cache, Requester requester);
  // Makes the next `publish` hand over the current state too, and the rows after it if it has no others. Not while a
  // batch is running, which overwrites it.
  void keep_current_state();

 private:
  StateMemory& memory_;
  std::vector<TokenId> tokens_;
  std::vector<Block> pages_;
  std::size_t own_pages_from_ = 0;  // Earlier pages are the cache's, and are copied before a write.
  Block state_;
  std::vector<Block> since_state_;  // Log rows.
  Trail trail_;

  // Of the batch that was prepared.
  struct Pending {
    Block state;
    std::size_t certain = 0;
    std::size_t log_until = 0;
    Trail trail;
  } pending_;
};
}  // namespace engine
