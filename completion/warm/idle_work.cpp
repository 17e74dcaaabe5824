// A session's idle work: index, pack, and a wider chain to take the published one's place.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "completion/warm/session.h"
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
}  // namespace

void Session::advance() {
  const bool woken = alarm_ && Clock::now() >= *alarm_;
  if (rested_ && !woken) return;
  rested_ = false;
  alarm_.reset();
  const bool is_idle = Clock::now() >= idle_from_;
  if (suggester_.needs_idle_time()) {
    if (is_idle || suggester_.is_eager()) {
      write_ahead();
    } else {
      alarm_ = idle_from_;
    }
  }
  if (chore_running_) return;
  if (failure_) return rest();
  // The first scan is needed whatever the user does.
  if (start_preparing() || (!has_scanned_ && start_scanning()) || suggester_.is_busy()) return;
  if (!is_idle) {
    alarm_ = idle_from_;
    return;
  }
  repository_->recheck_rules();
  follow_disk();
  if (start_scanning() || job_ || start_packing() || start_remembering()) return;
  if (start_widening() || start_warming_pack()) return;
  rest();
}

bool Session::start_preparing() {
  if (pack_file_) return false;
  show(known_order(engine_, options_) ? "Measuring this machine" : "Finding the best prompt for this model");
  run_chore([this](const std::stop_token& stop) -> Mailbox::Task {
    const std::optional<Project::Plan> plan = project_->plan(engine_, stop);
    if (!plan) return [] {};
    return [this, plan = *plan] {
      // Until now the order was a guess.
      if (std::exchange(builder_, plan.builder)->format().order() != plan.builder->format().order()) {
        drop_chains_if([](const Chain&) { return true; });
        packs_ = Packs(builder_->lay_out({}));
      }
      pack_file_ = plan.pack_file;
      status_.context_tokens = builder_->shares().total;
      follow_project();
    };
  });
  return true;
}

bool Session::start_scanning() {
  if (!std::exchange(scan_due_, false)) return false;
  if (!repository_->needs_scan()) {
    index_is_of_old_branch_ = false;
    return false;
  }
  if (!std::exchange(has_scanned_, true) || index_is_of_old_branch_) show("Indexing the workspace");
  run_chore([this](const std::stop_token& stop) -> Mailbox::Task {
    repository_->scan(stop);
    return [this] { index_is_of_old_branch_ = index_is_of_old_branch_ && scan_due_; };
  });
  return true;
}

bool Session::start_packing() {
  const context_builder::Focus focus = repository_->focus();
  const std::uint64_t revision = repository_->revision();
  if (packs_.wanted()) {
    if (!project_->may_lead(this)) return false;
    // A pack that was made before any file was open could only guess at what the user works on.
    const bool guessed = packed_focus_ && packed_focus_->files.empty() && !focus.files.empty();
    if (!guessed && next_packing_ && Clock::now() < *next_packing_) return false;
    if (packed_focus_ == focus && packed_revision_ == revision) return false;
  }
  packed_focus_ = focus;
  packed_revision_ = revision;
  const auto make = [this, builder = builder_, packs = packs_, focus, revision]() -> std::optional<Project::Edition> {
    const Packs::Layer layer = builder->pack(*repository_, focus);
    if (!packs.is_worth_adopting(*layer)) return std::nullopt;
    return Project::Edition{layer, focus, revision};
  };
  run_chore([this, make, seen = edition_](const std::stop_token& stop) -> Mailbox::Task {
    project_->revise(seen, make, stop);
    return [this] {
      next_packing_ = Clock::now() + options_.pace.rebuild_interval;
      follow_project();
    };
  });
  return true;
}

bool Session::start_remembering() {
  const Packs::Layer layer = packs_.wanted();
  if (!project_->remember(layer)) return false;
  run_chore([file = *pack_file_, layer](const std::stop_token&) -> Mailbox::Task {
    file.write(layer->pack());
    return [] {};
  });
  return true;
}

bool Session::start_widening() {
  if (!spot_) return false;
  const PackPart part = packs_.warmest(engine_);
  const PackPart wanted = PackPart::whole(packs_.wanted());
  // While the pack warms, the chain moves onto it only each time that it has doubled.
  const bool better_pack = widened_on_ && part != *widened_on_ &&
                           (part == wanted || part.tokens().size() > 2 * widened_on_->tokens().size());
  if (!std::exchange(widening_due_, false) && !better_pack) return false;
  widened_on_ = part;
  run_chore([this, builder = builder_, spot = *spot_, part, wanted,
             spoiled = chains_spoiled_](const std::stop_token&) -> Mailbox::Task {
    const auto chain = std::make_shared<const Chain>(
        builder->wide(spot, part, wanted.tokens().size(), snippets_from(*repository_, part)));
    return [this, chain, spoiled] {
      if (spoiled == chains_spoiled_) return warm_chain(chain, std::nullopt);
      widening_due_ = true;
    };
  });
  return true;
}

// Runs through the tail of the latest request, again and again if the user types on, and then publishes the chain.
void Session::warm_chain(const std::shared_ptr<const Chain>& chain, const std::optional<Tail>& warmed) {
  constexpr std::size_t tokens_of_a_key = 3;
  std::optional<Fit> found =
      spot_ && packs_.allows(chain->pack) ? fit(chain, *spot_, engine_.tokenizer()) : std::nullopt;
  if (!found) {
    widening_due_ = true;
  } else if (warmed && tokens_since(*warmed, found->tail) <= tokens_of_a_key) {
    chains_.publish(chain);
    widening_due_ = false;
  } else {
    run_job({.prompt = std::move(found->prompt)}, {.pack = chain->pack, .chain = chain},
            [this, chain, tail = found->tail] { warm_chain(chain, tail); });
  }
}

bool Session::start_warming_pack() {
  const Packs::Layer layer = packs_.wanted();
  // Never twice the same stretch: a cache that is too small for the pack must not keep the machine busy for ever.
  const std::size_t tried = warmed_ && warmed_->layer == layer ? warmed_->stretches : 0;
  const std::size_t done = std::max(tried, warm_stretches(*layer, engine_));
  if (done == layer->stretches()) return false;
  if (support::on_battery(options_.pace.system_root)) {
    alarm_ = Clock::now() + battery_check_interval;
    return false;
  }
  show("Reading the repository");
  status_.warm_tokens = layer->tokens(done).size();
  status_.target_tokens = PackPart::whole(layer).tokens().size();

  warmed_ = PackPart{layer, done + 1};
  const auto tokens = layer->tokens(done + 1);
  engine::Job job{
      .prompt = {{tokens.begin(), tokens.end()}, layer->checkpoints(done + 1, options_.state_folder.has_value())}};
  job.on_progress = [this, post = poster()](std::size_t warm) {
    post([this, warm] { status_.warm_tokens = std::clamp(warm, status_.warm_tokens, status_.target_tokens); });
  };
  run_job(std::move(job), {.pack = *warmed_}, [this, start = Clock::now()] {
    next_packing_ = std::max(next_packing_.value_or(start), start) + service_per_warming * (Clock::now() - start);
  });
  return true;
}

void Session::rest() {
  rested_ = true;
  const context_builder::ScanReport report = repository_->report();
  const bool scan_failed = !report.complete && !report.problems.empty();
  status_.state = failure_ || scan_failed ? Status::State::error : Status::State::ready;
  status_.message = failure_.value_or(report.problems.empty() ? "" : report.problems.front());
  status_.warning = report.unread_folder;
  if (alarm_ && status_.message.empty()) status_.message = "On battery, so the repository is not being read";

  const std::shared_ptr<const Chain> chain = chains_.published();
  const PackPart part = packs_.warmest(engine_);
  const Packs::Layer wanted = packs_.wanted();
  status_.warm_tokens = std::max(part.tokens().size(), chain ? chain->size() : 0);
  status_.target_tokens = std::max(status_.warm_tokens, wanted ? PackPart::whole(wanted).tokens().size() : 0);
}

void Session::run_chore(std::function<Mailbox::Task(const std::stop_token&)> work) {
  chore_running_ = true;
  chore_ = std::jthread([this, post = poster(), work = std::move(work)](const std::stop_token& stop) {
    Mailbox::Task then;
    try {
      then = work(stop);
    } catch (const std::exception& error) {
      then = [this, message = std::string(error.what())] { fail(message); };
    }
    post([this, then = std::move(then)] {
      chore_running_ = false;
      then();
    });
  });
}

void Session::run_job(engine::Job job, BackgroundJob about, Mailbox::Task on_success) {
  job_ = std::move(about);
  job.priority = engine::Priority::background;
  job.cancelled = job_->stop.get_token();
  job.on_done = [this, post = poster(), on_success = std::move(on_success)](const engine::Outcome& outcome) {
    post([this, outcome, on_success] {
      const bool stopped = std::exchange(job_, std::nullopt)->stop.stop_requested();
      if (stopped) return warmed_.reset();
      if (outcome.finish == engine::Finish::failed) return fail(outcome.error);
      if (outcome.finish != engine::Finish::cancelled) on_success();
    });
  };
  engine_.submit(std::move(job));
}

void Session::show(std::string message) {
  status_.state = Status::State::warming;
  status_.message = std::move(message);
}

void Session::fail(std::string error) {
  spdlog::error("{}", error);
  status_.state = Status::State::error;
  status_.message = error;
  failure_ = std::move(error);
  warmed_.reset();
}
}  // namespace completion
