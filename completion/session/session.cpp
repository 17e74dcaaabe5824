// A session's events and requests: each is answered from what is warm.
#include "completion/session/session.h"

#include <algorithm>
#include <utility>

#include "completion/inline_job.h"

namespace completion {
namespace {
bool is_within(const std::filesystem::path& file, const std::filesystem::path& file_or_folder) {
  return std::ranges::mismatch(file_or_folder, file).in1 == file_or_folder.end();
}

bool quotes_from(const Chain& chain, const std::filesystem::path& file_or_folder) {
  return std::ranges::any_of(chain.snippets, [&](const auto& part) { return is_within(part.file, file_or_folder); });
}

bool holds_ignore_rules(const std::filesystem::path& path) {
  return path.native().ends_with("ignore") || path.native().ends_with("info/exclude");
}
}  // namespace

Session::Session(engine::Engine& engine, std::shared_ptr<Mailbox> mailbox, std::vector<std::filesystem::path> folders,
                 Options options)
    : engine_(engine),
      mailbox_(std::move(mailbox)),
      folders_(std::move(folders)),
      options_(std::move(options)),
      repository_({.folders = folders_, .exclude = options_.exclude}),
      builder_(std::make_shared<const Builder>(
          engine.tokenizer(), folders_,
          fit_prompt(options_.context_tokens.value_or(smallest_default_budget), options_.max_tokens, engine.info()),
          options_.order)),
      packs_(builder_->lay_out({})) {
  note_activity();
}

Session::~Session() {
  lifetime_.request_stop();
  if (job_) job_->stop.request_stop();
  finish_request({.kind = Answer::Kind::cancelled});
}

void Session::update(const Document& document) {
  repository_.update_buffer(document.path, document.text);
  note_activity();
}

void Session::close(const std::filesystem::path& path) {
  repository_.close_buffer(path);
  if (spot_ && spot_->document.path == path) spot_.reset();
  // Its unsaved text is gone.
  drop_chains_if([&](const Chain& chain) { return quotes_from(chain, path); });
  note_activity();
}

void Session::file_changed(const std::filesystem::path& path, bool is_open) {
  const std::uint64_t revision = repository_.revision();
  repository_.file_changed(path);
  if (repository_.revision() == revision) return;  // A build's output must not keep idle work from starting.
  if (holds_ignore_rules(path)) {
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

void Session::suggest(const Document& document, std::size_t offset, const std::stop_token& cancelled,
                      const Reply& reply) {
  finish_request({.kind = Answer::Kind::cancelled});
  note_activity();
  if (cancelled.stop_requested()) return reply({.kind = Answer::Kind::cancelled});
  try {
    spot_.reset();
    if (repository_.is_excluded(document.path, document.text)) {
      return reply({.suggestion = {.begin = offset, .end = offset}});
    }
    follow_disk();
    const Spot spot = spot_in(document, repository_.prompt_path(document.path), offset);
    submit(spot, fit_for(spot), cancelled, reply);
    spot_ = spot;
  } catch (const std::exception& error) {
    reply({.kind = Answer::Kind::failed, .error = error.what()});
  }
}

Fit Session::fit_for(const Spot& spot) {
  std::optional<Fit> found = chains_.find(spot, engine_);
  if (!found) {
    const PackPart part = packs_.warmest(engine_);
    const SnippetSource source = index_is_of_old_branch_ ? SnippetSource() : snippets_from(repository_, part);
    found = fit(std::make_shared<const Chain>(builder_->small(spot, part, source)), spot, engine_.tokenizer());
  }
  if (found->chain != chains_.published()) {
    chains_.publish(found->chain);
    if (!job_) warmed_.reset();  // If the engine has dropped some of the pack, it is warmed again.
    widening_due_ = true;
    if (job_ && job_->chain && !job_->chain->tail_at(spot, engine_.tokenizer())) job_->stop.request_stop();
  }
  // A long tail is folded into the prefix before it outgrows the chain.
  if (found->tail.tokens.size() > builder_->shares().tail * 2 / 3) widening_due_ = true;
  return std::move(*found);
}

void Session::submit(const Spot& spot, Fit found, const std::stop_token& cancelled, const Reply& reply) {
  auto request = std::make_shared<Request>();
  request->reply = reply;
  request->on_cancel.emplace(cancelled, [stop = request->stop]() mutable { stop.request_stop(); });
  const auto on_answer = [this, post = poster(), stop = request->stop](Answer answer) {
    post([this, stop, answer = std::move(answer)] {
      if (request_ && request_->stop == stop) finish_request(answer);
    });
  };
  engine::Job job = inline_job(engine_, builder_->format(), options_, spot, std::move(found.prompt),
                               std::move(found.tail.healing), on_answer);
  job.cancelled = request->stop.get_token();
  engine_.submit(std::move(job));
  request_ = std::move(request);
}

void Session::finish_request(Answer answer) {
  const std::shared_ptr<Request> request = std::exchange(request_, nullptr);
  if (!request) return;
  request->stop.request_stop();
  note_activity();
  request->reply(std::move(answer));
}

void Session::follow_disk() {
  if (repository_.branch_switched()) {
    drop_chains_if([](const Chain&) { return true; });
    index_is_of_old_branch_ = scan_due_ = true;
  }
  const std::uint64_t revision = repository_.revision();
  if (std::exchange(reviewed_revision_, revision) != revision) review_packs();
}

void Session::review_packs() {
  const bool newly_excluded = packs_.review(repository_);
  if (chains_.drop_if([&](const Chain& chain) { return !packs_.allows(chain.pack); })) widening_due_ = true;
  if (job_ && !packs_.allows(job_->pack)) job_->stop.request_stop();
  if (newly_excluded) engine_.forget_saved_state();
}

void Session::drop_chains_if(const std::function<bool(const Chain&)>& spoiled) {
  if (chains_.drop_if(spoiled)) widening_due_ = true;
  if (job_ && job_->chain && spoiled(*job_->chain)) {
    job_->stop.request_stop();
    widening_due_ = true;
  }
  ++chains_spoiled_;
}

void Session::note_activity() {
  idle_from_ = Clock::now() + options_.pace.idle_delay;
  rested_ = false;
}

std::function<void(Mailbox::Task)> Session::poster() const {
  return [mailbox = mailbox_, ended = lifetime_.get_token()](Mailbox::Task task) {
    mailbox->post([ended, task = std::move(task)] {
      if (!ended.stop_requested()) task();
    });
  };
}
}  // namespace completion
