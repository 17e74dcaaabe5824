#include "completion/warm/warm_context.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "completion/prompt/masked_spot.h"
#include "context_builder/exclusion/folder_rules.h"

namespace completion {
namespace {
bool is_within(const std::filesystem::path& file, const std::filesystem::path& file_or_folder) {
  return std::ranges::mismatch(file_or_folder, file).in1 == file_or_folder.end();
}

bool quotes_from(const Chain& chain, const std::filesystem::path& file_or_folder) {
  return std::ranges::any_of(chain.snippets, [&](const auto& part) { return is_within(part.file, file_or_folder); });
}
}  // namespace

WarmContext::WarmContext(engine::Engine& engine, const support::Post& post,
                         std::shared_ptr<context_builder::Repository> repository, std::shared_ptr<Project> project,
                         Options options)
    : engine_(engine),
      options_(std::move(options)),
      repository_(std::move(repository)),
      project_(std::move(project)),
      post_(support::until_stopped(post, lifetime_.get_token())),
      builder_(std::make_shared<const Builder>(
          engine, repository_->options().folders,
          fit_prompt(options_.context_tokens.value_or(smallest_default_budget), options_.max_tokens, engine.info()),
          known_order(engine, options_).value_or(OrderChoice{supported_orders(engine).front()}).order)),
      packs_(builder_->lay_out({})),
      scanning_{.has_begun = !repository_->needs_scan()},
      resting_(engine, engine::Priority::expected, post_,
               {.on_failure =
                    [this](const std::string& error) {
                      spdlog::warn("the cursor's place was not warmed: {}", error);
                      rests_.clear();
                    },
                .on_job_stopped = [] {},
                .on_job_finished = [this](const engine::Stats& stats) { first_frame_.note(stats); }}),
      background_(engine, engine::Priority::background, post_,
                  {.on_failure = [this](std::string error) { fail(std::move(error)); },
                   .on_job_stopped = [this] { packing_.warmed.reset(); },
                   .on_job_finished = [this](const engine::Stats& stats) { first_frame_.note(stats); }}) {
  note_activity();
}

WarmContext::~WarmContext() {
  project_->leave(this);
  lifetime_.request_stop();
}

void WarmContext::note_edit() {
  stop_resting();
  project_->lead(this);
  note_activity();
}

void WarmContext::note_closed(const std::filesystem::path& path) {
  if (widening_.spot && widening_.spot->document.path == path) widening_.spot.reset();
  rests_.forget(path);
  // Its unsaved text is gone.
  drop_chains_if([&](const Chain& chain) { return quotes_from(chain, path); });
  note_activity();
}

void WarmContext::note_changed_on_disk(const std::filesystem::path& path, bool is_open) {
  if (!repository_->is_affected_by(path)) return;  // A build's output must not keep idle work from starting.
  if (context_builder::is_rule_file(path)) {
    widening_.spot.reset();
    drop_chains_if([](const Chain&) { return true; });
  } else if (!is_open) {  // An open file is quoted from its buffer, whatever the disk holds.
    drop_chains_if([&](const Chain& chain) { return quotes_from(chain, path); });
    widening_.is_due = true;  // The file may now define what the cursor needs.
  }
  scanning_.is_due = true;
  idle_.failure.reset();
  note_activity();
}

void WarmContext::begin_request() {
  stop_resting();
  project_->lead(this);
  note_activity();
  widening_.spot.reset();
  repository_->recheck_rules();
}

// A server fails and recovers by itself, so the status follows its latest answer.
void WarmContext::end_request(const Answer& answer) {
  note_activity();
  if (answer.kind == Answer::Kind::done && answer.stats) first_frame_.note(*answer.stats);
  if (!engine_.info().remote) return;
  if (answer.kind == Answer::Kind::failed) return fail(answer.error);
  if (answer.kind == Answer::Kind::done && std::exchange(idle_.failure, std::nullopt)) {
    widening_.is_due = true;
    show("");
  }
}

Fit WarmContext::prompt_for(const Spot& spot) {
  follow_disk();
  Fit found = find_or_build(spot);
  if (found.chain != chains_.published()) {
    chains_.publish(found.chain);
    if (!background_.job()) packing_.warmed.reset();  // If the engine has dropped some of the pack, it is warmed again.
    widening_.is_due = true;
    if (background_.job() && background_.job()->chain && !background_.job()->chain->tail_at(spot, engine_.tokenizer()))
      background_.stop_job();
  }
  // A long tail is folded into the prefix before it outgrows the chain.
  if (found.tail.tokens.size() > builder_->shares().tail * 2 / 3) widening_.is_due = true;
  widening_.spot = spot;
  widening_.has_cursor_left = false;
  found.prompt.project = project_;
  return found;
}

std::optional<Fit> WarmContext::cached_prompt_for(const Spot& spot) {
  std::optional<Fit> found = chains_.find(spot, engine_, first_frame_tokens());
  if (found) found->prompt.project = project_;
  return found;
}

PromptReport WarmContext::describe_prompt(const Document& document, std::size_t offset) {
  repository_->recheck_rules();
  require_included(*repository_, document);
  const Spot spot = masked_spot(*repository_, document, offset).spot;
  follow_disk();
  const Fit found = find_or_build(spot);
  return found.chain->report(found.tail, spot, engine_.tokenizer());
}

engine::Prompt WarmContext::warm_pack() {
  // That of a chat prompt lies inside an open turn.
  if (builder_->format().opens_fence()) return {};
  repository_->recheck_rules();
  follow_disk();
  const PackPart part = packs_.warmest(engine_);
  return {.tokens = {part.tokens().begin(), part.tokens().end()},
          .checkpoints = part.layer->checkpoints(part.stretches, false)};
}

std::size_t WarmContext::first_frame_tokens() const {
  return options_.pace.first_frame_tokens.value_or(first_frame_.tokens());
}

Fit WarmContext::find_or_build(const Spot& spot, bool is_rest) {
  const std::size_t tokens = is_rest ? largest_first_frame : first_frame_tokens();
  if (std::optional<Fit> found = chains_.find(spot, engine_, tokens)) return std::move(*found);
  if (std::optional<Fit> found = chains_.find_sibling(spot, engine_, *builder_, tokens)) return std::move(*found);
  const PackPart part = packs_.warmest(engine_);
  const SnippetSource source = scanning_.is_of_old_branch ? SnippetSource() : snippets_from(*repository_, part);
  Chain chain = builder_->small(spot, part, source, tokens);
  chain.is_reduced = tokens < options_.pace.first_frame_tokens.value_or(largest_first_frame);
  chain.expects_siblings = is_rest;
  return *fit(std::make_shared<const Chain>(std::move(chain)), spot, engine_.tokenizer());
}

void WarmContext::recheck_rules() {
  repository_->recheck_rules();
  follow_rules();
}

// Asking about a file makes the repository look at the rules above it, so every file that a prompt may hold is asked
// about.
void WarmContext::follow_rules() {
  const auto is_excluded = [this](const auto& part) {
    return part.is_library ? repository_->withholds_library(part.file) : repository_->excludes_path(part.file);
  };
  const auto holds_excluded = [&](const Chain& chain) {
    return repository_->excludes_path(chain.file) || std::ranges::any_of(chain.snippets, is_excluded);
  };
  const bool pack_is_spoiled = packs_.any_piece(is_excluded);
  const bool chain_is_spoiled = chains_.any(holds_excluded) || (background_.job() && background_.job()->chain &&
                                                                holds_excluded(*background_.job()->chain));
  const std::uint64_t version = repository_->rules_version();
  if (std::exchange(scanning_.rules_version, version) == version && !chain_is_spoiled) return;
  drop_chains_if(holds_excluded);
  if (pack_is_spoiled) review_packs();
  if (widening_.spot && repository_->excludes_path(widening_.spot->document.path)) widening_.spot.reset();
  scanning_.is_due = true;
}

void WarmContext::follow_disk() {
  follow_rules();
  if (repository_->branch_switched()) {
    drop_chains_if([](const Chain&) { return true; });
    scanning_.is_of_old_branch = scanning_.is_due = true;
  }
  const std::uint64_t revision = repository_->revision();
  if (std::exchange(scanning_.reviewed_revision, revision) != revision) review_packs();
  follow_project();
}

// Whichever editor made the latest pack, this one takes it as its own.
void WarmContext::follow_project() {
  const std::shared_ptr<const Project::Edition> latest = project_->latest();
  if (!packing_.file || std::exchange(packing_.edition, latest) == latest) return;
  packing_.focus = packing_.edition->focus;
  packing_.revision = packing_.edition->revision;
  packs_.adopt(packing_.edition->layer);
  review_packs();
  if (!packs_.wanted_is_stale()) packing_.not_before = Clock::now() + options_.pace.rebuild_interval;
}

void WarmContext::review_packs() {
  const bool newly_excluded = packs_.review(*repository_);
  if (chains_.drop_if([&](const Chain& chain) { return !packs_.allows(chain.pack); })) {
    widening_.is_due = true;
    ++invalidations_;
  }
  if (background_.job() && !packs_.allows(background_.job()->pack)) background_.stop_job();
  if (!resting_.job() || !packs_.allows(resting_.job()->pack)) restart_resting();
  if (newly_excluded) engine_.forget_saved_state();
}

void WarmContext::drop_chains_if(const std::function<bool(const Chain&)>& spoiled) {
  if (chains_.drop_if(spoiled)) widening_.is_due = true;
  if (background_.job() && background_.job()->chain && spoiled(*background_.job()->chain)) {
    background_.stop_job();
    widening_.is_due = true;
  }
  if (!resting_.job() || spoiled(*resting_.job()->chain)) restart_resting();
  ++invalidations_;
}

void WarmContext::note_activity() {
  idle_.from = Clock::now() + options_.pace.idle_delay;
  idle_.is_done = false;
  libraries_.is_due = true;
}
}  // namespace completion
