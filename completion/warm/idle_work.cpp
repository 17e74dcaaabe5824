// A WarmContext's idle work: the index, the pack, and a wider chain to take the published one's place.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "completion/warm/warm_context.h"
#include "support/os/hardware.h"

namespace completion {
namespace {
constexpr std::chrono::seconds battery_check_interval{30};
// A pack must serve this many times as long as it took to warm.
constexpr int service_per_warming = 10;

// How many tokens of `now` the engine has yet to see.
std::size_t tokens_since(const Tail& warmed, const Tail& now) {
  return now.tokens.end() - std::ranges::mismatch(now.tokens, warmed.tokens).in1;
}

bool shows_signature(const Chain& chain, std::string_view signature) {
  signature.remove_prefix(signature.rfind('\n') + 1);
  const auto has_it = [&](const auto& part) {
    return part.is_library && part.text.find(signature) != std::string::npos;
  };
  return std::ranges::any_of(chain.snippets, has_it) || std::ranges::any_of(chain.pack.pieces(), has_it);
}
}  // namespace

void WarmContext::advance(bool has_busy_job) {
  const bool woken = idle_.alarm && Clock::now() >= *idle_.alarm;
  if (idle_.is_done && !woken) return;
  idle_.is_done = false;
  idle_.alarm.reset();
  const bool is_idle = Clock::now() >= idle_.from;
  if (background_.has_chore()) return;
  if (idle_.failure) return rest();
  // The first scan is needed whatever the user does.
  if (start_preparing() || (!scanning_.has_begun && start_scanning()) || has_busy_job) return;
  if (start_resting()) return;
  if (!is_idle) {
    // A reduced frame saves fewer keys, so it grows between them.
    if (has_reduced_chain() && !background_.job() && !scanning_.is_of_old_branch && start_widening()) return;
    idle_.alarm = idle_.from;
    return;
  }
  repository_->recheck_rules();
  follow_disk();
  if (start_scanning() || background_.job() || start_reading_libraries()) return;
  if (start_packing() || start_remembering() || start_widening() || start_warming_pack()) return;
  rest();
}

bool WarmContext::start_preparing() {
  if (packing_.file) return false;
  show(known_order(engine_, options_) ? "Measuring this machine" : "Finding the best prompt for this model");
  background_.run_chore([this](const std::stop_token& stop) -> Background::Task {
    const std::optional<Project::Plan> plan = project_->plan(engine_, stop);
    if (!plan) return [] {};
    return [this, plan = *plan] {
      // Until now the order was a guess.
      if (std::exchange(builder_, plan.builder)->format().order() != plan.builder->format().order()) {
        drop_chains_if([](const Chain&) { return true; });
        packs_ = Packs(builder_->lay_out({}));
      }
      packing_.file = plan.pack_file;
      status_.context_tokens = builder_->shares().total;
      follow_project();
    };
  });
  return true;
}

bool WarmContext::start_scanning() {
  if (!std::exchange(scanning_.is_due, false)) return false;
  if (!repository_->needs_scan()) {
    scanning_.is_of_old_branch = false;
    return false;
  }
  if (!std::exchange(scanning_.has_begun, true) || scanning_.is_of_old_branch) show("Indexing the workspace");
  background_.run_chore([this](const std::stop_token& stop) -> Background::Task {
    repository_->scan(stop);
    return [this] { scanning_.is_of_old_branch = scanning_.is_of_old_branch && scanning_.is_due; };
  });
  return true;
}

bool WarmContext::start_packing() {
  const context_builder::Focus focus = repository_->focus();
  const std::uint64_t revision = repository_->revision();
  if (packs_.wanted()) {
    if (!project_->may_lead(this)) return false;
    // A pack that was made before any file was open could only guess at what the user works on.
    const bool guessed = packing_.focus && packing_.focus->files.empty() && !focus.files.empty();
    if (!guessed && packing_.not_before && Clock::now() < *packing_.not_before) return false;
    if (packing_.focus == focus && packing_.revision == revision) return false;
  }
  packing_.focus = focus;
  packing_.revision = revision;
  const auto make = [this, builder = builder_, packs = packs_, focus, revision]() -> std::optional<Project::Edition> {
    const Packs::Layer layer = builder->pack(*repository_, focus);
    if (!packs.is_worth_adopting(*layer)) return std::nullopt;
    return Project::Edition{layer, focus, revision};
  };
  background_.run_chore([this, make, seen = packing_.edition](const std::stop_token& stop) -> Background::Task {
    project_->revise(seen, make, stop);
    return [this] {
      packing_.not_before = Clock::now() + options_.pace.rebuild_interval;
      follow_project();
    };
  });
  return true;
}

bool WarmContext::start_remembering() {
  const Packs::Layer layer = packs_.wanted();
  if (!project_->remember(layer)) return false;
  background_.run_chore([file = *packing_.file, layer](const std::stop_token&) -> Background::Task {
    file.write(layer->pack());
    return [] {};
  });
  return true;
}

// A chain outlives the line for which it was built, so it is built again when the user comes to a library's call or
// member that it knows nothing of.
bool WarmContext::start_reading_libraries() {
  if (!std::exchange(libraries_.is_due, false) || !repository_->options().libraries) return false;
  std::optional<context_builder::Cursor> cursor;
  if (const std::optional<Spot>& spot = widening_.spot)
    cursor = {spot->document.path, spot->document.text, spot->offset};
  background_.run_chore([this, cursor](const std::stop_token& stop) -> Background::Task {
    return [this, needed = repository_->read_libraries(cursor, stop)] {
      const std::shared_ptr<const Chain> chain = chains_.published();
      if (needed && chain && !shows_signature(*chain, *needed) && std::exchange(libraries_.sought, needed) != needed)
        widening_.is_due = true;
    };
  });
  return true;
}

bool WarmContext::has_reduced_chain() const {
  const std::shared_ptr<const Chain> chain = chains_.published();
  return chain && chain->is_reduced;
}

// A reduced chain first grows to a whole first frame, which is ready several times sooner than a wide one.
bool WarmContext::start_widening() {
  if (!widening_.spot) return false;
  const PackPart part = packs_.warmest(engine_);
  const PackPart wanted = packs_.wanted() ? PackPart::whole(packs_.wanted()) : part;
  // While the pack warms, the chain moves onto it only each time that it has doubled.
  const bool better_pack = widening_.pack && part != *widening_.pack &&
                           (part == wanted || part.tokens().size() > 2 * widening_.pack->tokens().size());
  if (!std::exchange(widening_.is_due, false) && !better_pack) return false;
  widening_.pack = part;
  background_.run_chore([this, builder = builder_, spot = *widening_.spot, part, wanted,
                         is_reduced = has_reduced_chain(),
                         spoiled = invalidations_](const std::stop_token&) -> Background::Task {
    const SnippetSource source = snippets_from(*repository_, part);
    const auto chain = std::make_shared<const Chain>(
        is_reduced ? builder->small(spot, part, source) : builder->wide(spot, part, wanted.tokens().size(), source));
    return [this, chain, spoiled] {
      if (spoiled == invalidations_) return warm_chain(chain, std::nullopt);
      widening_.is_due = true;
    };
  });
  return true;
}

// Runs through the tail of the latest request, again and again if the user types on, and then publishes the chain.
void WarmContext::warm_chain(const std::shared_ptr<const Chain>& chain, const std::optional<Tail>& warmed) {
  constexpr std::size_t tokens_of_a_key = 3;
  std::optional<Fit> found =
      widening_.spot && packs_.allows(chain->pack) ? fit(chain, *widening_.spot, engine_.tokenizer()) : std::nullopt;
  if (!found) {
    widening_.is_due = true;
  } else if (warmed && tokens_since(*warmed, found->tail) <= tokens_of_a_key) {
    widening_.is_due = has_reduced_chain();
    chains_.publish(chain);
  } else {
    background_.run_job({.prompt = std::move(found->prompt)}, {.pack = chain->pack, .chain = chain},
                        [this, chain, tail = found->tail] { warm_chain(chain, tail); });
  }
}

bool WarmContext::start_warming_pack() {
  const Packs::Layer layer = packs_.wanted();
  // Never twice the same stretch: a cache that is too small for the pack must not keep the machine busy for ever.
  const std::size_t tried = packing_.warmed && packing_.warmed->layer == layer ? packing_.warmed->stretches : 0;
  const std::size_t done = std::max(tried, warm_stretches(*layer, engine_));
  if (done == layer->stretches()) return false;
  if (support::on_battery(options_.pace.system_root)) {
    idle_.alarm = Clock::now() + battery_check_interval;
    return false;
  }
  show("Reading the repository");
  status_.warm_tokens = layer->tokens(done).size();
  status_.target_tokens = PackPart::whole(layer).tokens().size();

  packing_.warmed = PackPart{layer, done + 1};
  const auto tokens = layer->tokens(done + 1);
  engine::Job job{
      .prompt = {{tokens.begin(), tokens.end()}, layer->checkpoints(done + 1, options_.state_folder.has_value())}};
  job.on_progress = [this, post = post_](std::size_t warm) {
    post([this, warm] { status_.warm_tokens = std::clamp(warm, status_.warm_tokens, status_.target_tokens); });
  };
  background_.run_job(std::move(job), {.pack = *packing_.warmed}, [this, start = Clock::now()] {
    packing_.not_before =
        std::max(packing_.not_before.value_or(start), start) + service_per_warming * (Clock::now() - start);
    rests_.rewind();  // The stretch may have pushed their chains out of the cache.
  });
  return true;
}

void WarmContext::rest() {
  idle_.is_done = true;
  const context_builder::ScanReport report = repository_->report();
  const bool scan_failed = !report.complete && !report.problems.empty();
  status_.state = idle_.failure || scan_failed ? Status::State::error : Status::State::ready;
  status_.message = idle_.failure.value_or(report.problems.empty() ? "" : report.problems.front());
  status_.warning = report.unread_folder;
  if (idle_.alarm && status_.message.empty()) status_.message = "On battery, so the repository is not being read";

  const std::shared_ptr<const Chain> chain = chains_.published();
  const PackPart part = packs_.warmest(engine_);
  const Packs::Layer wanted = packs_.wanted();
  status_.warm_tokens = std::max(part.tokens().size(), chain ? chain->size() : 0);
  status_.target_tokens = std::max(status_.warm_tokens, wanted ? PackPart::whole(wanted).tokens().size() : 0);
}

void WarmContext::show(std::string message) {
  status_.state = Status::State::warming;
  status_.message = std::move(message);
}

void WarmContext::fail(std::string error) {
  spdlog::error("{}", error);
  status_.state = Status::State::error;
  status_.message = error;
  idle_.failure = std::move(error);
  packing_.warmed.reset();
}
}  // namespace completion
