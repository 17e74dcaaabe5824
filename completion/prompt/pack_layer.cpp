#include "completion/prompt/pack_layer.h"

#include <algorithm>
#include <utility>

namespace completion {
PackLayer::PackLayer(const Format& format, context_builder::Pack pack, std::size_t max_tokens)
    : pack_{.pieces = {}, .branch = pack.branch}, tokens_(format.opening()), ends_{{0, tokens_.size()}} {
  for (context_builder::Piece& piece : pack.pieces) {
    const Tokens tokens = format.other_file(piece.path, piece.text);
    if (tokens_.size() + tokens.size() > max_tokens) continue;
    append(tokens_, tokens);
    pack_.pieces.push_back(std::move(piece));
    if (tokens_.size() - ends_.back().tokens >= stretch_tokens) ends_.push_back({pack_.pieces.size(), tokens_.size()});
  }
  if (pack_.pieces.size() > ends_.back().pieces) {
    // A short remainder is not worth a checkpoint of its own.
    if (stretches() > 0 && tokens_.size() - ends_.back().tokens < stretch_tokens / 4) ends_.pop_back();
    ends_.push_back({pack_.pieces.size(), tokens_.size()});
  }
}

std::span<const engine::TokenId> PackLayer::tokens(std::size_t stretches) const {
  return std::span(tokens_).first(ends_.at(stretches).tokens);
}

std::span<const context_builder::Piece> PackLayer::pieces(std::size_t stretches) const {
  return std::span(pack_.pieces).first(ends_.at(stretches).pieces);
}

std::vector<engine::Checkpoint> PackLayer::checkpoints(std::size_t stretches, bool saved) const {
  std::vector<engine::Checkpoint> checkpoints;
  for (const End& end : std::span(ends_).subspan(1, stretches)) checkpoints.push_back({end.tokens, saved});
  return checkpoints;
}

std::size_t PackLayer::stretches_in_tokens(std::size_t tokens) const {
  return std::ranges::count_if(std::span(ends_).subspan(1), [&](const End& end) { return end.tokens <= tokens; });
}

std::size_t PackLayer::stretches_in_pieces(std::size_t pieces) const {
  return std::ranges::count_if(std::span(ends_).subspan(1), [&](const End& end) { return end.pieces <= pieces; });
}
}  // namespace completion
