// The three slow layers of one prompt. While the user types in one place, only a tail is added to them.
#include "completion/prompt/chain.h"

namespace completion {
namespace {
// The whole tail is tokenized for every key, so this bounds the work.
constexpr std::size_t max_tail_bytes = 4096;
// A smaller working set is quicker to compute again than its snapshot is worth.
constexpr std::size_t working_set_worth_a_joint = 512;
}  // namespace

std::optional<Tail> Chain::tail_at(const Spot& spot, const engine::Tokenizer& tokenizer) const {
  if (spot.document.path != file) return std::nullopt;
  const std::optional<std::string_view> text = frame.tail(*spot.document.text, spot.offset, max_tail_bytes);
  if (!text) return std::nullopt;
  Tail tail = heal(tokenizer, *text);
  if (tail.tokens.size() > tail_room) return std::nullopt;
  return tail;
}

engine::Prompt Chain::prompt(const Tail& tail, bool save_pack) const {
  engine::Prompt prompt{.joints = pack.layer->joints(pack.stretches, save_pack)};
  prompt.tokens.reserve(size() + tail.tokens.size());
  append(prompt.tokens, pack.tokens());
  append(prompt.tokens, working_set);
  if (working_set.size() >= working_set_worth_a_joint) prompt.joints.push_back({prompt.tokens.size()});
  append(prompt.tokens, before_tail);
  // One token early, so that an engine which needs a row to give logits resumes here even with an empty tail.
  prompt.joints.push_back({prompt.tokens.size() - 1});
  append(prompt.tokens, tail.tokens);
  append(prompt.tokens, after_tail);
  return prompt;
}
}  // namespace completion
