#include "engine/decode/drafts.h"

#include <algorithm>

namespace engine {
namespace {
// The whole head would be 88% of a draft step on the 35B. BPE numbers its tokens from common to rare, so the first
// rows hold nearly every token of code and English.
constexpr std::size_t draft_vocabulary = 65536;
}  // namespace

Steps draft_with_mtp(std::vector<TokenId>& round, std::size_t count, Rows hidden, Sequence& sequence, Pass& pass,
                     const MtpWeights& weights) {
  const Matrix head = weights.head.slice(0, std::min(weights.head.outputs, draft_vocabulary));
  Batch batch = sequence.view(count);
  for (std::size_t i = 0; i < count; ++i, ++batch.first_position) {
    batch.tokens.assign(1, round.back());
    co_yield pass.draft(batch, i == 0 ? hidden : pass.drafted());
    kernels::Pick likeliest;
    pass.kernels().sample({&likeliest, 1}, pass.logits(pass.drafted(), head), {});
    round.push_back(likeliest.token);
  }
}
}  // namespace engine
