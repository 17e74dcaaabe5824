// Drafts from the MTP layer. A draft only ever saves time: the trunk checks each one.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/cache/sequence.h"
#include "engine/model/forward.h"

namespace engine {
// Extends `round`, which holds the token just sampled, by a chain of `count` MTP steps from `hidden`, the final hidden
// state of the sequence's last token.
Steps draft_with_mtp(std::vector<TokenId>& round, std::size_t count, Rows hidden, Sequence& sequence, Pass& pass,
                     const MtpWeights& weights);
}  // namespace engine
