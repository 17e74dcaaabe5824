#include "completion/warm/chains.h"

#include <algorithm>
#include <utility>

namespace completion {
namespace {
constexpr std::size_t max_chains = 8;
// In tokens to compute.
constexpr std::size_t as_good_as_free = 24;
// The published chain may still be in flight for the key before, and a new one would start that work again.
constexpr std::size_t worth_waiting_for = 1280;

std::size_t cheaper_than_a_new_chain(std::size_t first_frame) { return first_frame * 3 / 4; }

std::size_t cost_of(const Fit& found, const engine::Engine& engine) {
  // In PSM order every key pays for the suffix, whichever chain it uses.
  return minus(found.prompt.tokens.size() - found.chain->infill.after_tail.size(),
               engine.warm_tokens(found.prompt.tokens));
}

void put_first(std::deque<std::shared_ptr<const Chain>>& chains, std::shared_ptr<const Chain> chain) {
  std::erase(chains, chain);
  chains.push_front(std::move(chain));
  if (chains.size() > max_chains) chains.pop_back();
}
}  // namespace

std::optional<Fit> fit(std::shared_ptr<const Chain> chain, const Spot& spot, const engine::Tokenizer& tokenizer) {
  std::optional<Tail> tail = chain->tail_at(spot, tokenizer);
  if (!tail) return std::nullopt;
  engine::Prompt prompt = chain->prompt(*tail);
  return Fit{std::move(chain), std::move(*tail), std::move(prompt)};
}

void Chains::publish(std::shared_ptr<const Chain> chain) {
  std::erase(prepared_, chain);
  put_first(chains_, std::move(chain));
}

void Chains::prepare(std::shared_ptr<const Chain> chain) {
  if (std::ranges::count(chains_, chain) == 0) put_first(prepared_, std::move(chain));
}

bool Chains::any(const std::function<bool(const Chain&)>& test) const {
  const auto passes = [&](const auto& chain) { return test(*chain); };
  return std::ranges::any_of(chains_, passes) || std::ranges::any_of(prepared_, passes);
}

bool Chains::drop_if(const std::function<bool(const Chain&)>& spoiled) {
  const auto before = published();
  for (auto* const chains : {&chains_, &prepared_})
    std::erase_if(*chains, [&](const auto& chain) { return spoiled(*chain); });
  return published() != before;
}

std::optional<Fit> Chains::find(const Spot& spot, const engine::Engine& engine, std::size_t first_frame) const {
  std::optional<Fit> best;
  std::size_t best_cost = cheaper_than_a_new_chain(first_frame);
  for (const auto* const chains : {&chains_, &prepared_}) {
    for (const auto& chain : *chains) {
      std::optional<Fit> found = fit(chain, spot, engine.tokenizer());
      if (!found) continue;
      const std::size_t cost = cost_of(*found, engine);
      if (cost <= (chain == published() ? worth_waiting_for : as_good_as_free)) return found;
      // The latest prepared one may be in flight too, and a new one would start that work again.
      const bool may_be_in_flight =
          chains == &prepared_ && chain == prepared_.front() && cost <= 2 * largest_first_frame;
      if (cost < best_cost || (may_be_in_flight && !best)) {
        best = std::move(found);
        best_cost = std::min(cost, best_cost);
      }
    }
  }
  return best;
}

std::optional<Fit> Chains::find_sibling(const Spot& spot, const engine::Engine& engine, const Builder& builder,
                                        std::size_t first_frame) const {
  std::optional<Fit> best;
  std::size_t best_cost = cheaper_than_a_new_chain(first_frame);
  for (const auto* const chains : {&chains_, &prepared_}) {
    for (const auto& chain : *chains) {
      std::optional<Chain> sibling = builder.sibling(*chain, spot, first_frame);
      std::optional<Fit> found =
          sibling ? fit(std::make_shared<const Chain>(std::move(*sibling)), spot, engine.tokenizer()) : std::nullopt;
      if (const std::size_t cost = found ? cost_of(*found, engine) : best_cost; cost < best_cost) {
        best = std::move(found);
        best_cost = cost;
      }
    }
  }
  return best;
}
}  // namespace completion
