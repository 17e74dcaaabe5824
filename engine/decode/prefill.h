// Brings a sequence to the end of a prompt: from the cache, from disk, and by computing the rest in chunks.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/cache/sequence.h"
#include "engine/decode/runtime.h"

namespace engine {
class Prefill {
 public:
  // Takes from the cache what it has.
  Prefill(Runtime& runtime, const Job& job, Sequence& sequence, Pass& pass);

  // For a job that generates, it leaves the pass carrying the final hidden state of the last token.
  Steps run();

  // Tokens that came from the cache at the start, or from disk.
  [[nodiscard]] std::size_t reused_tokens() const { return reused_; }

  [[nodiscard]] bool in_chunk() const { return useful_from_.has_value(); }
  // Whether the chunk that `other` has half done would bring this prompt forward. Only between this one's own chunks.
  [[nodiscard]] bool gains_from(const Prefill& other) const;

 private:
  void catch_up();
  Steps load_saved_stretch();
  void save_stretches();
  void plan_snapshots();
  Steps run_chunk();
  Steps score(std::size_t first_position);

  Runtime& runtime_;
  const Job& job_;
  const std::span<const TokenId> tokens_;
  Sequence& sequence_;
  Pass& pass_;
  std::span<const TokenId> reusable_;  // The tokens that need not be computed if the cache has them.
  std::size_t reused_ = 0;

  std::vector<std::size_t> stretch_ends_;  // Zero, then the saved checkpoints.
  std::size_t stretches_tried_ = 0;
  std::size_t stretches_saved_ = 0;

  std::vector<Keep::Place> snapshots_;
  std::size_t log_from_ = 0;
  // While a chunk runs: a prompt that shares this many tokens with ours can resume at or near the chunk's end.
  std::optional<std::size_t> useful_from_;
};
}  // namespace engine
