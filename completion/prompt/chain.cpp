#include "completion/prompt/chain.h"

#include <utility>

#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
// The whole tail is tokenized for every key, so this bounds the work.
constexpr std::size_t max_tail_bytes = 4096;
// A smaller working set is quicker to compute again than its snapshot is worth.
constexpr std::size_t working_set_worth_a_checkpoint = 512;

std::vector<std::string> names_of(const auto& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const auto& part : parts) names.push_back(part.path);
  return names;
}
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
  engine::Prompt prompt{.checkpoints = pack.layer->checkpoints(pack.stretches, save_pack)};
  prompt.tokens.reserve(size() + tail.tokens.size());
  append(prompt.tokens, pack.tokens());
  append(prompt.tokens, working_set);
  if (working_set.size() >= working_set_worth_a_checkpoint) prompt.checkpoints.push_back({prompt.tokens.size()});
  if (expects_siblings && infill.prefix_end + 1 < infill.before_tail.size())
    prompt.checkpoints.push_back({prompt.tokens.size() + infill.prefix_end});
  append(prompt.tokens, infill.before_tail);
  prompt.checkpoints.push_back({prompt.tokens.size()});
  append(prompt.tokens, tail.tokens);
  append(prompt.tokens, infill.after_tail);
  return prompt;
}

PromptReport Chain::report(const Tail& tail, const Spot& spot, const engine::Tokenizer& tokenizer) const {
  Tokens tokens = prompt(tail).tokens;
  return {.text = tokenizer.decode(tokens) + tail.healing,
          .tokens = std::move(tokens),
          .healing = tail.healing,
          .layers = {{"pack", pack.tokens().size(), names_of(pack.pieces())},
                     {"working_set", working_set.size(), names_of(snippets)},
                     {"frame", infill.size(), {spot.name}},
                     {"tail", tail.tokens.size(), {spot.name}}}};
}
}  // namespace completion
