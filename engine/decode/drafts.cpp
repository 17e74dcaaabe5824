#include "engine/decode/drafts.h"

#include <algorithm>
#include <array>

#include "engine/decode/sampler.h"

namespace engine {
namespace {
// The whole head would be 88% of a draft step on the 35B. BPE numbers its tokens from common to rare, so the first
// rows hold nearly every token of code and English.
constexpr std::size_t kDraftVocabulary = 65536;
}  // namespace

Steps draft_with_mtp(std::vector<TokenId>& round, std::size_t count, Rows hidden, Sequence& sequence, Pass& pass,
                     const MtpWeights& weights) {
  const Matrix head = weights.head.slice(0, std::min(weights.head.outputs, kDraftVocabulary));
  Batch batch = sequence.view(count);
  for (std::size_t i = 0; i < count; ++i, ++batch.first_position) {
    batch.tokens.assign(1, round.back());
    co_yield pass.draft(batch, i == 0 ? hidden : pass.drafted());
    round.push_back(most_likely({pass.logits(pass.drafted(), head)[0], head.outputs}));
  }
}

void draft_by_copying(std::vector<TokenId>& round, std::size_t count, std::span<const TokenId> text) {
  if (text.size() < 2) return;
  const std::array ending{text[text.size() - 2], text.back(), round.back()};
  const auto from = std::ranges::find_end(text, ending).end();
  round.insert(round.end(), from, from + std::min<std::ptrdiff_t>(count, text.end() - from));
}
}  // namespace engine
