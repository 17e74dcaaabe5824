// The sources of drafts. A draft only ever saves time: the trunk checks each one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/cache/sequence.h"
#include "engine/model/forward.h"

namespace engine {
// Each extends `round`, which holds the token just sampled, by up to `count` guesses.

// A chain of MTP steps from `hidden`, the final hidden state of the sequence's last token.
Steps draft_with_mtp(std::vector<TokenId>& round, std::size_t count, Rows hidden, Sequence& sequence, Pass& pass,
                     const MtpWeights& weights);

// What followed the latest earlier occurrence of the last three tokens.
void draft_by_copying(std::vector<TokenId>& round, std::size_t count, std::span<const TokenId> text);
}  // namespace engine
