// Everything computed so far, as a tree of token runs, so that a job starts where its prompt first differs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/cache/block_pool.h"
#include "engine/job.h"

namespace engine {
// What it takes to go on after `length` tokens. Attention needs only the pages. A recurrent state cannot be cut back,
// so it is rebuilt from a snapshot and the log rows after it, with no matrix product.
struct Prefix {
  std::size_t length = 0;
  std::vector<Block> pages;
  Block snapshot;  // Taken `log.size()` tokens before the end. Null stands for the start of the text.
  std::vector<Block> log;
};

struct Snapshot {
  std::size_t position;
  Block block;
  bool at_checkpoint;  // Otherwise it only trails the end of a sequence, and later ones on its path replace it.
};

// Recurrent state that a sequence has made and not yet handed over.
struct Trail {
  std::vector<Snapshot> snapshots;
  std::size_t log_start = 0;
  std::vector<Block> log;
};

// Thread-safe. What is stored never changes, except for the rows of a last page that lie past the stored tokens.
class PrefixCache {
 public:
  explicit PrefixCache(const StateMemory& memory);
  ~PrefixCache();

  // The longest start of `tokens` from which a sequence can go on. It counts as a use.
  [[nodiscard]] Prefix find(std::span<const TokenId> tokens, Requester requester = Requester::user);
  [[nodiscard]] std::size_t resumable_length(std::span<const TokenId> tokens,
                                             Requester requester = Requester::user) const;

  void store(std::span<const TokenId> tokens, std::span<const Block> pages, Trail trail,
             Requester requester = Requester::user);
  // Drops what saves the least work for its bytes and its age, until all blocks in use fit or nothing is left.
  void shrink_to(std::size_t bytes);
  // From now on, what these prompts need is dropped only just before what the latest job needs.
  void favour(std::vector<std::vector<TokenId>> prompts);

 private:
  struct Node;
  struct Match;
  [[nodiscard]] Match match(std::span<const TokenId> tokens, Requester requester) const;
  Node* node_ending_at(std::span<const TokenId> tokens, Requester requester);
  void touch(Node* last);
  bool evict_one();

  const StateMemory& memory_;
  mutable std::mutex mutex_;
  std::unique_ptr<Node> root_;
  std::unique_ptr<Node> port_root_;
  std::uint64_t clock_ = 0;
  std::vector<std::vector<TokenId>> favoured_;
};
}  // namespace engine
