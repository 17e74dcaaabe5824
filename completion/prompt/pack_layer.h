// The first layer of the prompt as tokens, in stretches that are warmed and saved one at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "completion/prompt/format.h"
#include "context_builder/pack.h"
#include "engine/job.h"

namespace completion {
inline constexpr std::size_t stretch_tokens = 8192;

// Never changes once made. A count of stretches names a start of it; 0 stretches are the format's opening alone.
class PackLayer {
 public:
  // Pieces that would pass `max_tokens` are dropped.
  PackLayer(const Format& format, context_builder::Pack pack, std::size_t max_tokens);

  [[nodiscard]] const context_builder::Pack& pack() const { return pack_; }
  [[nodiscard]] std::size_t stretches() const { return ends_.size() - 1; }
  [[nodiscard]] std::span<const engine::TokenId> tokens(std::size_t stretches) const;
  [[nodiscard]] std::span<const context_builder::Piece> pieces(std::size_t stretches) const;
  [[nodiscard]] std::vector<engine::Checkpoint> checkpoints(std::size_t stretches, bool saved) const;

  // How many whole stretches lie within the first tokens, or the first pieces.
  [[nodiscard]] std::size_t stretches_in_tokens(std::size_t tokens) const;
  [[nodiscard]] std::size_t stretches_in_pieces(std::size_t pieces) const;

 private:
  struct End {
    std::size_t pieces;
    std::size_t tokens;
  };

  context_builder::Pack pack_;
  Tokens tokens_;
  std::vector<End> ends_;
};

// The start of a pack that one prompt holds.
struct PackPart {
  std::shared_ptr<const PackLayer> layer;
  std::size_t stretches = 0;

  [[nodiscard]] static PackPart whole(const std::shared_ptr<const PackLayer>& layer) {
    return {layer, layer->stretches()};
  }
  [[nodiscard]] std::span<const engine::TokenId> tokens() const { return layer->tokens(stretches); }
  [[nodiscard]] std::span<const context_builder::Piece> pieces() const { return layer->pieces(stretches); }

  bool operator==(const PackPart&) const = default;
};
}  // namespace completion
