#include "completion/warm/packs.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace completion {
namespace {
constexpr std::size_t max_packs = 3;
// Shares of a pack's tokens.
constexpr double stale_enough = 0.1;
constexpr double new_enough = 0.25;

double share_of_new_text(const context_builder::Pack& candidate, const context_builder::Pack& known) {
  std::unordered_set<std::string_view> texts;
  for (const context_builder::Piece& piece : known.pieces) texts.insert(piece.text);
  double all = 0;
  double fresh = 0;
  for (const context_builder::Piece& piece : candidate.pieces) {
    all += static_cast<double>(piece.tokens);
    if (!texts.contains(piece.text)) fresh += static_cast<double>(piece.tokens);
  }
  return all > 0 ? fresh / all : 0;
}
}  // namespace

void Packs::adopt(Layer layer) {
  const std::size_t stretches = layer->stretches();
  entries_.push_front({std::move(layer), stretches});
  if (entries_.size() > max_packs) entries_.pop_back();
}

bool Packs::review(context_builder::Repository& repository) {
  bool newly_excluded = false;
  for (Entry& entry : entries_) {
    const context_builder::Staleness staleness = repository.review(entry.layer->pack());
    entry.stale_share = staleness.stale_share;
    if (staleness.holds_excluded_text) newly_excluded |= !std::exchange(entry.held_excluded_text, true);
    entry.sound_stretches = staleness.must_go.empty() ? entry.layer->stretches()
                                                      : entry.layer->stretches_in_pieces(staleness.must_go.front());
  }
  if (wanted()) return newly_excluded;
  const auto good = std::ranges::find_if(entries_, [](const Entry& entry) {
    return entry.layer->stretches() > 0 && entry.is_sound() && entry.stale_share < stale_enough;
  });
  if (good != entries_.end()) std::rotate(entries_.begin(), good, good + 1);
  return newly_excluded;
}

Packs::Layer Packs::wanted() const {
  return !entries_.empty() && entries_.front().is_sound() ? entries_.front().layer : nullptr;
}

bool Packs::wanted_is_stale() const { return !wanted() || entries_.front().stale_share >= stale_enough; }

bool Packs::is_worth_adopting(const PackLayer& candidate) const {
  return wanted_is_stale() || share_of_new_text(candidate.pack(), wanted()->pack()) >= new_enough;
}

bool Packs::any_piece(const std::function<bool(const context_builder::Piece&)>& test) const {
  std::ptrdiff_t passed = 0;
  for (const Entry& entry : entries_) passed += std::ranges::count_if(entry.layer->pack().pieces, test);
  return passed > 0;
}

bool Packs::allows(const PackPart& part) const {
  return part.stretches == 0 || std::ranges::any_of(entries_, [&](const Entry& entry) {
           return entry.layer == part.layer && part.stretches <= entry.sound_stretches;
         });
}

PackPart Packs::warmest(const engine::Engine& engine) const {
  PackPart best{empty_, 0};
  for (const Entry& entry : entries_) {
    PackPart part{entry.layer, std::min(entry.sound_stretches, warm_stretches(*entry.layer, engine))};
    if (entry.layer == wanted() && part.stretches == entry.layer->stretches()) return part;
    if (part.tokens().size() > best.tokens().size()) best = part;
  }
  return best;
}

std::size_t warm_stretches(const PackLayer& layer, const engine::Engine& engine) {
  return layer.stretches_in_tokens(engine.warm_tokens(layer.tokens(layer.stretches())));
}
}  // namespace completion
