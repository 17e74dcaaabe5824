// The published chain, those of the places just left, and those prepared where the cursor rested.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "completion/prompt/builder.h"
#include "engine/engine.h"

namespace completion {
// A chain with its tail at one spot.
struct Fit {
  std::shared_ptr<const Chain> chain;
  Tail tail;
  engine::Prompt prompt;
};

[[nodiscard]] std::optional<Fit> fit(std::shared_ptr<const Chain> chain, const Spot& spot,
                                     const engine::Tokenizer& tokenizer);

class Chains {
 public:
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<const Chain> published() const { return chains_.empty() ? nullptr : chains_.front(); }
  void publish(std::shared_ptr<const Chain> chain);
  // For a request that may come. It pushes out no chain that a request has used.
  void prepare(std::shared_ptr<const Chain> chain);
  [[nodiscard]] bool any(const std::function<bool(const Chain&)>& test) const;
  // Says whether the published one was among them.
  bool drop_if(const std::function<bool(const Chain&)>& spoiled);

  // A chain that is true of the spot and quicker to answer from than a new one of `first_frame` tokens: the published
  // one if possible.
  [[nodiscard]] std::optional<Fit> find(const Spot& spot, const engine::Engine& engine, std::size_t first_frame) const;
  // The cheapest sibling of any chain, if that is quicker than a new one.
  [[nodiscard]] std::optional<Fit> find_sibling(const Spot& spot, const engine::Engine& engine, const Builder& builder,
                                                std::size_t first_frame) const;

 private:
  // The latest first, in both.
  std::deque<std::shared_ptr<const Chain>> chains_;
  std::deque<std::shared_ptr<const Chain>> prepared_;
};
}  // namespace completion
