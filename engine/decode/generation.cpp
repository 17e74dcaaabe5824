#include "engine/decode/generation.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "engine/decode/drafts.h"
#include "support/error.h"

namespace engine {
namespace {
// Output stays replayable this far, so that a prompt which takes it over recomputes none of it.
constexpr std::size_t logged_output = 64;
constexpr std::size_t fixed_mtp_drafts = 3;
constexpr std::size_t least_copied_drafts = 2;  // With `Draft::copy`.
// The head reads all its weights for each slice of rows, and the rows past a wrong draft are wasted.
constexpr std::size_t least_head_rows = 16;
constexpr std::size_t head_slices_in_a_chunk = 32;
// A round's log rows, like those of the round before that it replays, may take this share of the cache's memory.
constexpr std::size_t log_share = 4;

const Job* checked(const Job& job, const Runtime& runtime) {
  const std::vector<TokenId>& tokens = job.prompt.tokens;
  if (tokens.empty() && job.max_tokens > 0)
    throw support::Error("the prompt is empty", "give the model some text to continue");
  // The context holds the output too.
  const std::size_t needed = tokens.size() + (job.max_tokens > 0 ? 1 : 0);
  if (needed > runtime.context_tokens) {
    const std::size_t trained = runtime.model.shape().context_tokens;
    const bool would_fit = needed <= trained;
    throw support::Error(fmt::format("the prompt has {} tokens, and {} {}, the output included", tokens.size(),
                                     would_fit ? "memory has room for" : "the model's context holds",
                                     would_fit ? runtime.context_tokens : trained),
                         would_fit ? "shorten the prompt, or free memory as `foretype doctor` shows"
                                   : "shorten the prompt, or choose a model with a longer context");
  }
  const auto known = [size = runtime.model.tokenizer().size()](TokenId token) {
    return static_cast<std::size_t>(token) < size;
  };
  const std::vector<Checkpoint>& checkpoints = job.prompt.checkpoints;
  if (!std::ranges::all_of(tokens, known) || !std::ranges::all_of(job.banned_tokens, known) ||
      !std::ranges::is_sorted(checkpoints, {}, &Checkpoint::position) ||
      (!checkpoints.empty() && checkpoints.back().position > tokens.size()) ||
      (job.score_from && (*job.score_from == 0 || *job.score_from > tokens.size()))) {
    throw support::Error("the job names a token or a position that does not exist", "report this as a bug in foretype");
  }
  return &job;
}

// With no tokens listed, all count.
Floats only(std::span<const TokenId> tokens, Floats logits) {
  if (tokens.empty()) return logits;
  Floats masked(logits.size(), -std::numeric_limits<float>::infinity());
  for (const TokenId token : tokens) masked[token] = logits[token];
  return masked;
}

double milliseconds(auto duration) { return std::chrono::duration<double, std::milli>(duration).count(); }
}  // namespace

Generation::Generation(Runtime& runtime, const Job& job)
    : runtime_(runtime),
      job_(*checked(job, runtime)),
      sequence_(runtime.memory),
      lease_(runtime.lease_pass()),
      prefill_(runtime, job, sequence_, pass_),
      sampler_(runtime.model.tokenizer(), job),
      steps_(run()) {
  runtime.make_room_for(job);
}

bool Generation::advance() {
  step_started_ = Clock::now();
  const bool more = steps_.advance();
  worked_ += Clock::now() - step_started_;
  return more;
}

double Generation::seconds_worked() const { return milliseconds(worked_ + (Clock::now() - step_started_)) / 1000; }

Steps Generation::run() {
  co_yield prefill_.run();
  if (job_.max_tokens == 0) {
    finish_ = Finish::length;
    co_return;
  }
  if (runtime_.draft == Draft::automatic || runtime_.draft == Draft::copy)
    copier_.emplace(job_.prompt.tokens, job_.likely_output);
  std::size_t rows_used = 0;
  co_yield emit_while_drafted(pass_.carried(), {}, {}, rows_used);
  while (!finish_) {
    co_yield Pause{};
    co_yield draft_and_check();
  }
  // Past the log's reach, only a snapshot lets a follow-up go on from here.
  if (sequence_.length() <= job_.prompt.tokens.size() + logged_output) co_return;
  sequence_.publish(runtime_.cache, job_.prompt.requester);
  sequence_.keep_current_state();
}

Steps Generation::draft_and_check() {
  const double start = seconds_worked();
  std::vector<TokenId> round(1, newest_);
  std::ranges::copy(copied_drafts(), std::back_inserter(round));
  const bool is_copied = round.size() > 1;
  const std::span<kernels::Pick> planned = pass_.guesses(is_copied ? 0 : mtp_depth());
  std::span<kernels::Pick> guesses = planned;
  if (!guesses.empty()) {
    const double least_chance = runtime_.draft == Draft::automatic ? runtime_.draft_depth.least_chance() : 0;
    co_yield draft_with_mtp(guesses, least_chance, newest_, pass_.carried(), sequence_, pass_,
                            *runtime_.network.weights.mtp);
  }
  round.resize(round.size() + guesses.size());

  const Keep keep{.log_until = job_.prompt.tokens.size() + logged_output};
  Batch batch = sequence_.prepare(round, 1, keep);
  batch.guesses = guesses;
  co_yield pass_.run(batch);
  std::size_t rows_used = 0;
  co_yield emit_while_drafted(pass_.hidden(), std::span(round).subspan(1), guesses, rows_used);
  sequence_.commit(std::span(round).first(rows_used));
  pass_.carry(pass_.hidden()[rows_used - 1]);
  runtime_.cache.shrink_to(runtime_.cache_bytes);

  const DraftDepth::Round result{round.size() - 1, rows_used - 1, seconds_worked() - start};
  stats_.drafted_tokens += result.drafted;
  stats_.accepted_tokens += result.accepted;
  if (finish_) co_return;
  if (guesses.size() == planned.size()) {
    learn_from(result, is_copied);
  } else {
    // The dropped draft counts as evidence too, or drafts that are always dropped would never be given up.
    const bool was_right = rows_used == round.size() && planned[guesses.size()].token == newest_;
    runtime_.draft_depth.record({result.drafted + 1, result.accepted + (was_right ? 1 : 0)}, std::nullopt);
  }
}

std::size_t Generation::room_for_drafts() const {
  if (sampler_.healing()) return 0;
  const std::size_t context_left = runtime_.context_tokens - sequence_.length();
  return std::min(job_.max_tokens - stats_.generated_tokens, context_left) - 1;
}

std::span<const TokenId> Generation::copied_drafts() const {
  if (!copier_) return {};
  const std::size_t row_bytes = std::max<std::size_t>(runtime_.network.layout.log_row_bytes, 1);
  const std::size_t affordable = std::max(runtime_.cache_bytes / log_share / row_bytes, least_head_rows);
  const CopyDrafter::Guess guess = copier_->guess(std::min(room_for_drafts(), affordable));
  const CopyWidth::Choice choice = runtime_.copy_width.choose(guess.chances);
  if (runtime_.draft == Draft::copy)
    return guess.tokens.first(std::max(choice.drafts, std::min(least_copied_drafts, guess.tokens.size())));
  const bool mtp_is_better = runtime_.network.weights.mtp && runtime_.draft_depth.rate() >= choice.rate;
  return guess.tokens.first(mtp_is_better ? 0 : choice.drafts);
}

std::size_t Generation::mtp_depth() {
  const std::size_t room = room_for_drafts();
  if (room == 0 || !runtime_.network.weights.mtp) return 0;
  if (runtime_.draft == Draft::automatic) return std::min(room, runtime_.draft_depth.choose());
  return runtime_.draft == Draft::mtp ? std::min(room, fixed_mtp_drafts) : 0;
}

// Times compare only within a job, whose rounds run at nearly the same length of context.
void Generation::learn_from(const DraftDepth::Round& round, bool was_copied) {
  if (!was_copied) {
    runtime_.draft_depth.record(round, last_round_);
    last_round_ = round;
  } else if (last_round_) {
    const double plain_step = last_round_->seconds / runtime_.draft_depth.plain_steps(last_round_->drafted);
    runtime_.copy_width.record(round.drafted, round.seconds / plain_step);
  }
}

// Every token is sampled from the trunk's logits. A draft that matches means that its row is the next one needed.
Steps Generation::emit_while_drafted(Rows hidden, std::span<TokenId> drafts, std::span<const kernels::Pick> guesses,
                                     std::size_t& rows_used) {
  const std::size_t slice =
      std::max(least_head_rows, pass_.kernels().batch_limits().chunk_rows / head_slices_in_a_chunk);
  for (;;) {
    const Rows rows = hidden.slice(rows_used, std::min(slice, hidden.count - rows_used));
    const Rows logits = pass_.logits(rows, runtime_.network.weights.head, sampler_.allowed());
    const Floats raw = job_.on_logits ? only(sampler_.allowed(), pass_.read(logits)) : Floats();
    for (std::size_t row = 0; row < logits.count;) {
      const std::span<const kernels::Pick> picks =
          sampler_.pick(pass_.kernels(), logits.slice(row, logits.count - row));
      std::ranges::transform(guesses, drafts.begin(), &kernels::Pick::token);
      if (!prefilled_) prefilled_ = Clock::now();
      for (const kernels::Pick& pick : picks) {
        emit(pick, raw.empty() ? std::span(raw) : std::span(raw).subspan(row * logits.width, logits.width));
        ++row;
        ++rows_used;
        if (finish_ || rows_used == hidden.count || drafts[rows_used - 1] != newest_) co_return;
      }
    }
    co_yield Pause{};
  }
}

void Generation::emit(const kernels::Pick& pick, std::span<const float> logits) {
  sampler_.accept(pick);
  newest_ = pick.token;
  if (std::ranges::count(job_.stop_tokens, newest_) > 0) {
    finish_ = Finish::stop_token;
    return;
  }
  if (copier_) copier_->follow(newest_);
  const std::size_t generated = ++stats_.generated_tokens;
  if (job_.on_logits) job_.on_logits(logits);
  if (job_.on_token && !job_.on_token(newest_, pick.log_probability)) {
    finish_ = Finish::stopped;
  } else if (generated == job_.max_tokens || job_.prompt.tokens.size() + generated >= runtime_.context_tokens) {
    finish_ = Finish::length;
  }
}

Outcome Generation::conclude() {
  const Clock::time_point now = Clock::now();
  if (prefilled_) sequence_.publish(runtime_.cache, job_.prompt.requester);
  stats_.prompt_tokens = job_.prompt.tokens.size();
  stats_.reused_tokens = prefill_.reused_tokens();
  stats_.computed_tokens = stats_.prompt_tokens - stats_.reused_tokens;
  stats_.prefill_ms = milliseconds(prefilled_.value_or(now) - started_);
  stats_.decode_ms = milliseconds(now - prefilled_.value_or(now));
  return {.finish = finish_.value_or(Finish::cancelled), .stats = stats_};
}
}  // namespace engine
