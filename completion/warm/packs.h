// The pack that is wanted now and the few before it: which of them may be used, and when a new one is due.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "completion/prompt/pack_layer.h"
#include "context_builder/repository.h"
#include "engine/engine.h"

namespace completion {
// An older pack serves while its successor warms, and again when its branch is checked out again.
class Packs {
 public:
  using Layer = std::shared_ptr<const PackLayer>;

  // `empty` serves while nothing else can.
  explicit Packs(Layer empty) : empty_(std::move(empty)) {}

  void adopt(Layer layer);
  // Compares every pack with the disk. If the wanted one is spoiled and an older one is good, that is wanted instead.
  // Says whether a pack has turned out, for the first time, to hold text that is now excluded.
  [[nodiscard]] bool review(context_builder::Repository& repository);

  // Null if there is none, or if it holds text that must go.
  [[nodiscard]] Layer wanted() const;
  [[nodiscard]] bool wanted_is_stale() const;
  // Whether `candidate` is so much better than the wanted pack that it is worth warming.
  [[nodiscard]] bool is_worth_adopting(const PackLayer& candidate) const;

  // Tests every piece of every pack, also after one has passed.
  [[nodiscard]] bool any_piece(const std::function<bool(const context_builder::Piece&)>& test) const;
  [[nodiscard]] bool allows(const PackPart& part) const;
  // The most that a request can use without waiting.
  [[nodiscard]] PackPart warmest(const engine::Engine& engine) const;

 private:
  struct Entry {
    Layer layer;
    std::size_t sound_stretches;  // Before the first piece that must go.
    double stale_share = 0;
    bool held_excluded_text = false;

    [[nodiscard]] bool is_sound() const { return sound_stretches == layer->stretches(); }
  };

  Layer empty_;
  std::deque<Entry> entries_;  // The wanted one first.
};

[[nodiscard]] std::size_t warm_stretches(const PackLayer& layer, const engine::Engine& engine);
}  // namespace completion
