// A session's events and requests: each is answered from what is warm.
#include "completion/warm/session.h"

#include <algorithm>
#include <utility>

#include "completion/prompt/masked_spot.h"
#include "completion/suggest/trimming/remainder.h"
#include "context_builder/exclusion/folder_rules.h"
#include "support/os/hardware.h"

namespace completion {
namespace {
bool is_within(const std::filesystem::path& file, const std::filesystem::path& file_or_folder) {
  return std::ranges::mismatch(file_or_folder, file).in1 == file_or_folder.end();
}

bool quotes_from(const Chain& chain, const std::filesystem::path& file_or_folder) {
  return std::ranges::any_of(chain.snippets, [&](const auto& part) { return is_within(part.file, file_or_folder); });
}
}  // namespace

Session::Session(engine::Engine& engine, std::shared_ptr<Mailbox> mailbox, std::shared_ptr<Project> project,
                 std::vector<std::filesystem::path> folders, Options options)
    : engine_(engine),
      mailbox_(std::move(mailbox)),
      folders_(std::move(folders)),
      options_(std::move(options)),
      project_(std::move(project)),
      repository_(project_->open_repository()),
      builder_(std::make_shared<const Builder>(
          engine, folders_,
          fit_prompt(options_.context_tokens.value_or(smallest_default_budget), options_.max_tokens, engine.info()),
          known_order(engine, options_).value_or(OrderChoice{supported_orders(engine).front()}).order)),
      packs_(builder_->lay_out({})),
      switches_(folders_, options_),
      suggester_(engine, poster()) {
  note_activity();
}

Session::~Session() {
  project_->leave(this);
  lifetime_.request_stop();
  if (job_) job_->stop.request_stop();
  suggester_.cancel();
}

void Session::update(const Document& document) {
  project_->lead(this);
  repository_->update_buffer(document.path, document.text);
  suggester_.note_edit();
  note_activity();
}

void Session::close(const std::filesystem::path& path) {
  repository_->close_buffer(path);
  if (spot_ && spot_->document.path == path) spot_.reset();
  suggester_.note_edit();
  // Its unsaved text is gone.
  drop_chains_if([&](const Chain& chain) { return quotes_from(chain, path); });
  note_activity();
}

void Session::file_changed(const std::filesystem::path& path, bool is_open) {
  const std::uint64_t revision = repository_->revision();
  repository_->file_changed(path);
  if (repository_->revision() == revision) return;  // A build's output must not keep idle work from starting.
  if (context_builder::is_rule_file(path)) {
    spot_.reset();
    drop_chains_if([](const Chain&) { return true; });
  } else if (!is_open) {  // An open file is quoted from its buffer, whatever the disk holds.
    drop_chains_if([&](const Chain& chain) { return quotes_from(chain, path); });
    widening_due_ = true;  // The file may now define what the cursor needs.
  }
  scan_due_ = true;
  failure_.reset();
  note_activity();
}

void Session::suggest(const Document& document, const Request& request, const std::stop_token& cancelled,
                      const Reply& reply) {
  suggester_.cancel();
  project_->lead(this);
  note_activity();
  if (cancelled.stop_requested()) return reply({.kind = Answer::Kind::cancelled});
  const std::size_t offset = request.cursor.offset;
  Suggester::Writer writer;
  MaskedSpot masked;
  Request asked;
  try {
    spot_.reset();
    repository_->recheck_rules();
    if (!repository_->why_excluded(document.path, document.text)) {
      masked = masked_spot(*repository_, document, offset, request.selected);
      asked = masked.to_masked(request);
      Spot spot = masked.spot;
      // The model goes on from the item that is selected in the editor's menu.
      if (const auto& item = asked.selected; item && masked.may_suggest) spot = trimming::after_accepting(*item, spot);
      follow_options(request.options ? *request.options : options_);
      if (masked.may_suggest && !switches_.are_off_at(spot)) {
        follow_disk();
        writer = writer_for(spot, fit_for(spot), request.trigger);
        spot_ = spot;
      }
    }
  } catch (const std::exception& error) {
    return reply({.kind = Answer::Kind::failed, .error = error.what()});
  }
  if (!writer) return reply({.suggestion = {.begin = offset, .end = offset}});
  suggester_.suggest(asked, std::move(writer), cancelled, [this, masked, reply](Answer answer) {
    note_activity();
    if (engine_.info().remote) follow_server(answer);
    reply(masked.to_editor(std::move(answer)));
  });
}

PromptReport Session::describe_prompt(const Document& document, std::size_t offset) {
  repository_->recheck_rules();
  require_included(*repository_, document);
  const Spot spot = masked_spot(*repository_, document, offset).spot;
  follow_disk();
  const Fit found = find_or_build(spot);
  return found.chain->report(found.tail, spot, engine_.tokenizer());
}

Fit Session::find_or_build(const Spot& spot) {
  if (std::optional<Fit> found = chains_.find(spot, engine_)) return std::move(*found);
  const PackPart part = packs_.warmest(engine_);
  const SnippetSource source = index_is_of_old_branch_ ? SnippetSource() : snippets_from(*repository_, part);
  return *fit(std::make_shared<const Chain>(builder_->small(spot, part, source)), spot, engine_.tokenizer());
}

Fit Session::fit_for(const Spot& spot) {
  Fit found = find_or_build(spot);
  if (found.chain != chains_.published()) {
    chains_.publish(found.chain);
    if (!job_) warmed_.reset();  // If the engine has dropped some of the pack, it is warmed again.
    widening_due_ = true;
    if (job_ && job_->chain && !job_->chain->tail_at(spot, engine_.tokenizer())) job_->stop.request_stop();
  }
  // A long tail is folded into the prefix before it outgrows the chain.
  if (found.tail.tokens.size() > builder_->shares().tail * 2 / 3) widening_due_ = true;
  return found;
}

Suggester::Writer Session::writer_for(const Spot& spot, Fit found, Trigger trigger) const {
  found.prompt.project = project_;
  // The prompt was sized to leave room for the session's longest suggestion, and a folder may ask for a longer one.
  Options options = switches_.options();
  const std::size_t room = minus(engine_.info().context_tokens, builder_->shares().total);
  options.max_tokens = std::min(options.max_tokens, std::max(options_.max_tokens, room));
  return std::make_shared<SuggestionWriter>(engine_, builder_->format(), options, spot, std::move(found.prompt),
                                            std::move(found.tail.healing), trigger);
}

// Only on a chain that is there already: the text is a guess.
void Session::write_ahead() {
  repository_->recheck_rules();
  follow_rules();
  suggester_.use_idle_time([this](const Spot& spot, Trigger trigger) -> Suggester::Writer {
    if (switches_.are_off_at(spot) || support::on_battery(options_.pace.system_root)) return nullptr;
    std::optional<Fit> found = chains_.find(spot, engine_);
    return found ? writer_for(spot, std::move(*found), trigger) : nullptr;
  });
}

void Session::follow_options(const Options& options) {
  if (options == switches_.options()) return;
  switches_ = Switches(folders_, options);
  suggester_.forget_all();
}

// Asking about a file makes the repository look at the rules above it, so every file that a prompt may hold is asked
// about.
void Session::follow_rules() {
  const auto is_excluded = [this](const auto& part) { return repository_->excludes_path(part.file); };
  const auto holds_excluded = [&](const Chain& chain) {
    return is_excluded(chain) || std::ranges::any_of(chain.snippets, is_excluded);
  };
  const bool pack_is_spoiled = packs_.any_piece(is_excluded);
  const bool chain_is_spoiled = chains_.any(holds_excluded) || (job_ && job_->chain && holds_excluded(*job_->chain));
  const std::uint64_t version = repository_->rules_version();
  if (std::exchange(rules_version_, version) == version && !chain_is_spoiled) return;
  drop_chains_if(holds_excluded);
  if (pack_is_spoiled) review_packs();
  if (spot_ && repository_->excludes_path(spot_->document.path)) spot_.reset();
  scan_due_ = true;
}

void Session::follow_disk() {
  follow_rules();
  if (repository_->branch_switched()) {
    drop_chains_if([](const Chain&) { return true; });
    index_is_of_old_branch_ = scan_due_ = true;
  }
  const std::uint64_t revision = repository_->revision();
  if (std::exchange(reviewed_revision_, revision) != revision) review_packs();
  follow_project();
}

// Whichever editor made the latest pack, this one takes it as its own.
void Session::follow_project() {
  const std::shared_ptr<const Project::Edition> latest = project_->latest();
  if (!pack_file_ || std::exchange(edition_, latest) == latest) return;
  packed_focus_ = edition_->focus;
  packed_revision_ = edition_->revision;
  packs_.adopt(edition_->layer);
  review_packs();
  if (!packs_.wanted_is_stale()) next_packing_ = Clock::now() + options_.pace.rebuild_interval;
}

void Session::review_packs() {
  const bool newly_excluded = packs_.review(*repository_);
  if (chains_.drop_if([&](const Chain& chain) { return !packs_.allows(chain.pack); })) {
    widening_due_ = true;
    suggester_.forget_all();
  }
  if (job_ && !packs_.allows(job_->pack)) job_->stop.request_stop();
  if (newly_excluded) engine_.forget_saved_state();
}

void Session::drop_chains_if(const std::function<bool(const Chain&)>& spoiled) {
  if (chains_.drop_if(spoiled)) widening_due_ = true;
  if (job_ && job_->chain && spoiled(*job_->chain)) {
    job_->stop.request_stop();
    widening_due_ = true;
  }
  suggester_.forget_all();
  ++chains_spoiled_;
}

void Session::note_activity() {
  idle_from_ = Clock::now() + options_.pace.idle_delay;
  rested_ = false;
}

// A server fails and recovers by itself, so the status follows its latest answer.
void Session::follow_server(const Answer& answer) {
  if (answer.kind == Answer::Kind::failed) return fail(answer.error);
  if (answer.kind == Answer::Kind::done && std::exchange(failure_, std::nullopt)) {
    widening_due_ = true;
    show("");
  }
}

std::function<void(Mailbox::Task)> Session::poster() const {
  return [mailbox = mailbox_, ended = lifetime_.get_token()](Mailbox::Task task) {
    mailbox->post([ended, task = std::move(task)] {
      if (!ended.stop_requested()) task();
    });
  };
}
}  // namespace completion
