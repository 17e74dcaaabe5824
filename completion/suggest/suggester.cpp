#include "completion/suggest/suggester.h"

#include <algorithm>
#include <utility>

#include "completion/suggest/trimming/remainder.h"

namespace completion {
namespace {
constexpr std::size_t most_memos = 8;

bool is_same_place(const Spot& then, const Spot& now) {
  return then.offset == now.offset && then.document.text->size() == now.document.text->size() &&
         trimming::typed_between(then, now);
}

// From the text with the selected item in place to the editor's.
Suggestion as_asked(Suggestion suggestion, const Request& request) {
  if (!request.selected) return suggestion;
  const auto& [begin, end, text] = *request.selected;
  return {begin, end + (suggestion.end - suggestion.begin), text + suggestion.text};
}

bool extends(const Suggestion& later, const Suggestion& earlier) {
  return later.end == earlier.end && later.text.starts_with(earlier.text);
}
}  // namespace

Suggester::~Suggester() {
  cancel();
  stop_.request_stop();
}

void Suggester::start(const Document& document, const Request& request, const std::stop_token& cancelled,
                      const Reply& reply) {
  cancel();
  if (cancelled.stop_requested()) return reply({.kind = Answer::Kind::cancelled});
  Writers::Prepared prepared;
  try {
    context_.begin_request();
    follow_options(request.options);
    prepared = writers_.for_request(document, request);
  } catch (const std::exception& error) {
    return reply({.kind = Answer::Kind::failed, .error = error.what()});
  }
  if (!prepared.writer)
    return reply({.suggestion = {request.cursor.offset, request.cursor.offset}, .excuse = prepared.excuse});
  forget_if_invalidated();
  make_pending(prepared.request, prepared.writer, cancelled, [this, masked = prepared.masked, reply](Answer answer) {
    context_.end_request(answer);
    reply(masked.to_editor(std::move(answer)));
  });
}

void Suggester::rest_at(const Document& document, std::size_t offset, const std::shared_ptr<const Options>& options) {
  follow_options(options);
  writers_.rest_at(document, offset);
}

void Suggester::expect_edit(const Document& document, const support::Edit& edit,
                            const std::shared_ptr<const Options>& options) {
  follow_options(options);
  writers_.expect_edit(document, edit);
}

void Suggester::follow_options(const std::shared_ptr<const Options>& options) {
  if (writers_.follow_options(options)) memos_.clear();
}

void Suggester::forget_if_invalidated() {
  if (std::exchange(invalidations_, context_.invalidations()) != context_.invalidations()) memos_.clear();
}

// `writer` runs only if no memo has the answer.
void Suggester::make_pending(const Request& request, Writer writer, const std::stop_token& cancelled, Reply reply) {
  accepted_.reset();
  request.trigger == Trigger::invoked ? rejections_.clear() : rejections_.note_typing(writer->spot());
  pending_ = std::make_shared<Pending>();
  pending_->request = request;
  pending_->reply = std::move(reply);
  pending_->writer = writer;
  pending_->on_cancel.emplace(cancelled, [this, post = context_.post(), pending = std::weak_ptr(pending_)] {
    post([this, pending] {
      if (!pending.expired()) cancel();
    });
  });

  const auto known =
      std::ranges::find_if(memos_, [&](const auto& memo) { return can_serve(*memo, writer->spot(), request.trigger); });
  if (known == memos_.end()) {
    pending_->memo = remember(std::move(writer), request.trigger);
    return write(pending_->memo);
  }
  const std::shared_ptr<Memo> memo = pending_->memo = *known;
  pending_->tokens_before = memo->progress.generated_tokens;
  if (request.trigger == Trigger::invoked && std::exchange(memo->trigger, Trigger::invoked) != Trigger::invoked) {
    write(memo);
  } else if (writing_ && writing_ != memo && !writing_->is_ahead) {
    stop_writing();
  }
  serve();
}

void Suggester::cancel() {
  if (const auto pending = std::exchange(pending_, nullptr)) pending->reply({.kind = Answer::Kind::cancelled});
}

void Suggester::dismiss() {
  cancel();
  accepted_.reset();
  stop_writing();
  rejections_.dismiss_shown();
}

// Whether the memo holds, or is about to hold, text that goes on from what has been typed since it was begun.
bool Suggester::can_serve(const Memo& memo, const Spot& spot, Trigger trigger) const {
  const std::optional<std::string_view> typed = trimming::typed_between(memo.spot, spot);
  if (!typed) return false;
  if (trigger == Trigger::invoked && memo.trigger != trigger) {
    // Its writer can go on to further choices.
    return memo.writer && memo.choices && !memo.choices->empty() && !memo.progress.ended_early &&
           is_same_place(memo.spot, spot);
  }
  if (trigger == Trigger::automatic && memo.was_invoked && !memo.was_shown) return false;
  if (!memo.choices) {
    return typed->empty() ? is_same_place(memo.spot, spot) : memo.progress.trimmed.so_far.starts_with(*typed);
  }
  // It is worth knowing ahead that there is nothing.
  if (memo.is_ahead && is_same_place(memo.spot, spot)) return true;
  return std::ranges::any_of(*memo.choices, [&](const Suggestion& choice) {
    return trimming::remainder_of(choice, memo.spot, spot).has_value();
  });
}

// Inside an open bracket the model is often sure of much that cannot be shown, and writes it again at every key.
std::string_view Suggester::written_beyond(const Spot& spot) const {
  for (const auto& memo : memos_) {
    const std::string_view written = memo->progress.written;
    const std::optional<std::string_view> typed = trimming::typed_between(memo->spot, spot);
    if (typed && written.starts_with(*typed)) return written.substr(typed->size());
  }
  return {};
}

std::shared_ptr<Suggester::Memo> Suggester::remember(Writer writer, Trigger trigger) {
  writer->expect(written_beyond(writer->spot()));
  stop_writing();
  std::erase_if(memos_, [](const auto& memo) { return memo->choices && memo->choices->empty(); });
  if (memos_.size() == most_memos) memos_.pop_back();
  return memos_.emplace_front(
      std::make_shared<Memo>(Memo{writer->spot(), std::move(writer), trigger, trigger == Trigger::invoked}));
}

void Suggester::write(std::shared_ptr<Memo> memo) {
  stop_writing();
  writing_ = std::move(memo);
  stop_ = std::stop_source();
  submit_next_job();
}

void Suggester::submit_next_job() {
  const Writer& writer = writing_->writer;
  const bool wants_more = !writing_->choices || writing_->trigger == Trigger::invoked;
  std::optional<engine::Job> job = wants_more ? writer->next_job() : std::nullopt;
  if (!job) return writing_.reset();

  job->cancelled = stop_.get_token();
  const support::Post post = support::until_stopped(context_.post(), job->cancelled);
  job->on_token = [this, post, writer, take = std::move(job->on_token)](engine::TokenId token, float log_probability) {
    if (!take(token, log_probability)) return false;
    post([this, progress = writer->progress()] {
      writing_->progress = progress;
      serve();
    });
    return true;
  };
  job->on_done = [this, post](const engine::Outcome& outcome) { post([this, outcome] { finish_job(outcome); }); };
  context_.engine().submit(std::move(*job));
}

void Suggester::finish_job(const engine::Outcome& outcome) {
  const std::shared_ptr<Memo> memo = writing_;
  if (outcome.finish != engine::Finish::failed && outcome.finish != engine::Finish::cancelled) {
    memo->writer->finish(outcome);
    memo->progress = memo->writer->progress();
    memo->choices = memo->writer->choices();
    submit_next_job();
    return serve();
  }
  const bool has_first_choice = memo->choices.has_value();
  stop_writing();
  if (!pending_ || pending_->memo != memo) return;
  if (has_first_choice) return serve();
  if (outcome.finish == engine::Finish::cancelled) return cancel();
  std::exchange(pending_, nullptr)->reply({.kind = Answer::Kind::failed, .error = outcome.error});
}

// Lines that the user has seen stay as a suggestion.
void Suggester::stop_writing() {
  const std::shared_ptr<Memo> memo = std::exchange(writing_, nullptr);
  if (!memo) return;
  stop_.request_stop();
  memo->writer = nullptr;
  memo->trigger = Trigger::automatic;
  if (!memo->choices && memo->was_shown) memo->choices = {memo->progress.trimmed.suggestion};
  if (!memo->choices) std::erase(memos_, memo);
}

// Runs whenever the pending request's memo may have grown. The memo may have been written for an earlier cursor, so the
// request gets only what is left after the text that has been typed since. It is then answered, sent a partial, or
// given a new memo.
void Suggester::serve() {
  if (!pending_) return;
  const std::shared_ptr<Memo> memo = pending_->memo;
  const Spot& spot = pending_->writer->spot();
  const bool is_invoked = pending_->request.trigger == Trigger::invoked;
  std::vector<Suggestion> left;
  for (const Suggestion& choice : memo->choices.value_or(std::vector{memo->progress.trimmed.suggestion})) {
    if (choice.text.empty()) continue;
    if (auto remainder = trimming::remainder_of(choice, memo->spot, spot)) left.push_back(std::move(*remainder));
  }
  // What the user has turned down stays hidden, unless some of it is on the screen already.
  if (!left.empty() && !pending_->partial && rejections_.holds(spot, left.front())) return answer({});

  if (!memo->choices || (is_invoked && writing_ == memo)) {
    // The first choice is unfinished, or an explicit request is still waiting for the others.
    if (!left.empty()) send_partial(left.front());
  } else if (left.empty() && !pending_->partial && !is_same_place(memo->spot, spot)) {
    // The suggestion has ended, or gone another way, before reaching past what was typed meanwhile.
    pending_->tokens_before = 0;
    pending_->memo = remember(pending_->writer, pending_->request.trigger);
    write(pending_->memo);
  } else {
    if (!is_invoked && left.size() > 1) left.resize(1);
    answer(std::move(left));
  }
}

void Suggester::send_partial(const Suggestion& so_far) {
  std::optional<Suggestion>& sent = pending_->partial;
  if (!pending_->request.on_partial || sent == so_far) return;
  // A finished choice is sent as the answer will give it.
  const bool is_finished = pending_->memo->choices.has_value();
  const Suggestion next = is_finished && (!sent || !extends(so_far, *sent))
                              ? trimming::leaving_closers(so_far, *pending_->writer->spot().document.text)
                              : so_far;
  if (sent && (next == *sent || !extends(next, *sent))) return;
  sent = next;
  pending_->memo->was_shown = true;
  rejections_.note_shown(pending_->writer->spot(), next);
  pending_->request.on_partial(as_asked(next, pending_->request));
}

void Suggester::answer(std::vector<Suggestion> choices) {
  Answer answer{.stats = stats_of_pending()};
  const std::shared_ptr<Pending> pending = std::exchange(pending_, nullptr);
  const Spot& spot = pending->writer->spot();
  const std::optional<Suggestion>& sent = pending->partial;
  for (Suggestion& choice : choices) {
    const bool keeps_range = &choice == choices.data() && sent && extends(choice, *sent);
    if (!keeps_range) choice = trimming::leaving_closers(choice, *spot.document.text);
  }
  // A partial is never taken back.
  if (sent && choices.empty()) choices.push_back(*sent);
  if (sent && !extends(choices.front(), *sent)) choices.front() = *sent;

  answer.suggestion = {.begin = pending->request.cursor.offset, .end = pending->request.cursor.offset};
  if (!choices.empty()) {
    pending->memo->was_shown = true;
    rejections_.note_shown(spot, choices.front());
    accepted_ = {spot, choices.front(), pending->request.trigger, pending->memo->progress.ended_early};
    answer.suggestion = as_asked(choices.front(), pending->request);
  }
  for (std::size_t index = 1; index < choices.size(); ++index) {
    answer.alternatives.push_back(as_asked(choices[index], pending->request));
  }
  pending->reply(std::move(answer));
}

// Only the work that the request had to wait for.
engine::Stats Suggester::stats_of_pending() const {
  const Memo& memo = *pending_->memo;
  if (memo.writer == pending_->writer) return memo.writer->stats();
  const std::size_t prompt_tokens = pending_->writer->prompt_tokens();
  const std::size_t generated = memo.progress.generated_tokens - pending_->tokens_before;
  if (generated > 0 && pending_->tokens_before == 0 && memo.writer && writing_.get() != &memo) {
    return memo.writer->stats();
  }
  const std::chrono::duration<double, std::milli> waited = Clock::now() - pending_->since;
  return {.prompt_tokens = prompt_tokens,
          .reused_tokens = prompt_tokens,
          .generated_tokens = generated,
          .decode_ms = generated > 0 ? waited.count() : 0};
}

std::optional<Clock::time_point> Suggester::alarm() const {
  if (pending_ || !(accepted_ || (writing_ && !writing_->is_ahead))) return std::nullopt;
  // Tab after Tab is quicker than a pause, so the sequel of an answer that ended early does not wait for one.
  return accepted_ && accepted_->ended_early ? Clock::time_point() : context_.idle_from();
}

void Suggester::use_idle_time() {
  if (writing_ && !writing_->is_ahead) stop_writing();
  const std::optional<Accepted> accepted = std::exchange(accepted_, std::nullopt);
  if (!accepted) return;
  context_.recheck_rules();
  forget_if_invalidated();
  const Spot spot = trimming::after_accepting(accepted->suggestion, accepted->spot);
  if (std::ranges::any_of(memos_, [&](const auto& memo) { return is_same_place(memo->spot, spot); })) return;
  if (Writer writer = writers_.ahead(spot, accepted->trigger)) {
    const std::shared_ptr<Memo> memo = remember(std::move(writer), accepted->trigger);
    memo->is_ahead = true;
    write(memo);
  }
}
}  // namespace completion
