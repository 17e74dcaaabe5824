// Drafts from the MTP layer. A draft only ever saves time: the trunk checks each one.
#pragma once

#include <span>

#include "engine/cache/sequence.h"
#include "engine/model/forward.h"

namespace engine {
// Fills `guesses`, which are the pass's, by a chain of MTP steps that follow `newest`, the token just sampled. `hidden`
// is the final hidden state of the sequence's last token. Nothing waits for the back end. Where guesses can be read
// at once, the chain ends at the first that makes it less likely than `least_chance`, and `guesses` is cut before that.
Steps draft_with_mtp(std::span<kernels::Pick>& guesses, double least_chance, TokenId newest, Rows hidden,
                     Sequence& sequence, Pass& pass, const MtpWeights& weights);
}  // namespace engine
