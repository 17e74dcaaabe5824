// A WarmContext's work at a resting cursor: it computes the prompts that the first request there would wait for.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "completion/warm/warm_context.h"
#include "support/error.h"
#include "support/os/hardware.h"

namespace completion {
namespace {
// The cache holds on to the latest expected prompts, even one whose job had nothing to compute.
bool keep_if_warm(engine::Engine& engine, const engine::Prompt& prompt) {
  if (engine.warm_tokens(prompt.tokens) < prompt.tokens.size()) return false;
  engine.submit({.prompt = prompt, .priority = engine::Priority::expected, .on_done = [](const engine::Outcome&) {}});
  return true;
}
}  // namespace

void WarmContext::note_rest(Rests::Kind kind, std::vector<Spot> spots) {
  // A server gets the text only of files in which the user types, and not of each one that is looked at.
  if (engine_.info().remote) return;
  widening_.has_cursor_left |= kind == Rests::Kind::cursor && !spots.empty();
  rests_.replace(kind, std::move(spots), Clock::now() + options_.pace.rest_delay);
  restart_resting();
}

bool WarmContext::was_last_asked_at(const Spot& spot) const {
  const std::optional<Spot>& asked = widening_.spot;
  return asked && !widening_.has_cursor_left && asked->document.path == spot.document.path &&
         asked->offset == spot.offset && *asked->document.text == *spot.document.text;
}

// A spot that is warm already costs nothing the second time.
void WarmContext::restart_resting() {
  resting_.stop_job();
  rests_.rewind();
  if (rests_.next() != nullptr) idle_.is_done = false;
}

// If a request needs the tokens in flight, the engine finishes them for it.
void WarmContext::stop_resting() {
  resting_.stop_job();
  rests_.clear();
}

bool WarmContext::start_resting() {
  if (resting_.job()) return true;
  if (rests_.next() == nullptr) return false;
  if (Clock::now() < rests_.due_from()) {
    idle_.alarm = rests_.due_from();
    return true;
  }
  if (support::on_battery(options_.pace.system_root)) rests_.clear();
  repository_->recheck_rules();
  follow_disk();
  while (const Spot* spot = rests_.next()) {
    const bool has_started = start_warming_spot(*spot);
    rests_.pass_next();
    if (has_started) return true;
  }
  return false;
}

bool WarmContext::start_warming_spot(const Spot& spot) {
  if (repository_->excludes_path(spot.document.path)) return false;
  std::optional<Fit> found;
  try {
    found = find_or_build(spot, /*is_rest=*/true);
  } catch (const support::Error& error) {
    spdlog::debug("{}", error.what());  // A request there will be told.
    return false;
  }
  chains_.prepare(found->chain);
  if (keep_if_warm(engine_, found->prompt)) return false;
  keep_published_chain();
  resting_.run_job({.prompt = std::move(found->prompt)}, {.pack = found->chain->pack, .chain = found->chain}, [] {});
  return true;
}

// A look around must not cost the place last typed at.
void WarmContext::keep_published_chain() {
  const std::shared_ptr<const Chain> chain = chains_.published();
  if (!chain) return;
  engine::Prompt prompt = chain->prompt({});
  prompt.tokens.resize(prompt.checkpoints.back().position);
  keep_if_warm(engine_, prompt);
}
}  // namespace completion
