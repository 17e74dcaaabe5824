#include "completion/warm/chains.h"

#include <algorithm>
#include <utility>

namespace completion {
namespace {
constexpr std::size_t max_chains = 8;
// In tokens to compute.
constexpr std::size_t as_good_as_free = 24;
constexpr std::size_t cheaper_than_a_new_chain = 384;
// The published chain may still be in flight for the key before, and a new one would start that work again.
constexpr std::size_t worth_waiting_for = 1280;
}  // namespace

std::optional<Fit> fit(std::shared_ptr<const Chain> chain, const Spot& spot, const engine::Tokenizer& tokenizer) {
  std::optional<Tail> tail = chain->tail_at(spot, tokenizer);
  if (!tail) return std::nullopt;
  engine::Prompt prompt = chain->prompt(*tail);
  return Fit{std::move(chain), std::move(*tail), std::move(prompt)};
}

void Chains::publish(std::shared_ptr<const Chain> chain) {
  std::erase(chains_, chain);
  chains_.push_front(std::move(chain));
  if (chains_.size() > max_chains) chains_.pop_back();
}

bool Chains::any(const std::function<bool(const Chain&)>& test) const {
  return std::ranges::any_of(chains_, [&](const auto& chain) { return test(*chain); });
}

bool Chains::drop_if(const std::function<bool(const Chain&)>& spoiled) {
  const auto before = published();
  std::erase_if(chains_, [&](const auto& chain) { return spoiled(*chain); });
  return published() != before;
}

std::optional<Fit> Chains::find(const Spot& spot, const engine::Engine& engine) const {
  std::optional<Fit> best;
  std::size_t best_cost = cheaper_than_a_new_chain;
  for (const auto& chain : chains_) {
    std::optional<Fit> found = fit(chain, spot, engine.tokenizer());
    if (!found) continue;
    // In PSM order every key pays for the suffix, whichever chain it uses.
    const std::size_t size = found->prompt.tokens.size() - chain->infill.after_tail.size();
    const std::size_t cost = size - std::min(size, engine.warm_tokens(found->prompt.tokens));
    if (cost <= (chain == published() ? worth_waiting_for : as_good_as_free)) return found;
    if (cost < best_cost) {
      best = std::move(found);
      best_cost = cost;
    }
  }
  return best;
}
}  // namespace completion
