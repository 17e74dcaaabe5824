#include "engine/decode/prefill.h"

#include <algorithm>

namespace engine {
namespace {
// The end of a prompt stays within reach of backspace: it is logged from a snapshot at least `rewind_tokens` before it,
// or from a checkpoint. Once the log has grown past `longest_replay`, a new snapshot is cheaper than replaying it.
constexpr std::size_t rewind_tokens = 16;
constexpr std::size_t longest_replay = 48;
constexpr std::size_t scored_rows = 32;
}  // namespace

Prefill::Prefill(Runtime& runtime, const Job& job, Sequence& sequence, Pass& pass)
    : runtime_(runtime), job_(job), tokens_(job.prompt.tokens), sequence_(sequence), pass_(pass), stretch_ends_{0} {
  // Logits need a hidden state, which only a recurrent model's cache keeps.
  const bool needs_last_row = job.max_tokens > 0 && !runtime.memory.recurrent();
  reusable_ = tokens_.first(job.score_from ? *job.score_from - 1 : tokens_.size() - (needs_last_row ? 1 : 0));
  for (const Checkpoint& checkpoint : job.prompt.checkpoints) {
    if (checkpoint.saved && runtime.store && checkpoint.position > stretch_ends_.back())
      stretch_ends_.push_back(checkpoint.position);
  }
  sequence_.resume(tokens_, runtime_.cache.find(reusable_, job_.prompt.requester));
  reused_ = sequence_.length();
}

Steps Prefill::run() {
  for (;;) {
    catch_up();
    save_stretches();
    if (job_.on_progress) job_.on_progress(sequence_.length());
    if (sequence_.length() == tokens_.size()) break;
    const std::size_t start = sequence_.length();
    co_yield load_saved_stretch();
    if (sequence_.length() > start) continue;
    co_yield run_chunk();
    co_yield Pause{};
    if (job_.score_from) co_yield score(start);
  }
  if (const float* kept = hidden_before(sequence_.view(0), runtime_.network.layout)) pass_.carry(kept);
}

// Another job may have computed more of this prompt meanwhile.
void Prefill::catch_up() {
  if (runtime_.cache.resumable_length(reusable_, job_.prompt.requester) > sequence_.length())
    sequence_.resume(tokens_, runtime_.cache.find(reusable_, job_.prompt.requester));
}

bool Prefill::gains_from(const Prefill& other) const {
  if (in_chunk() || !other.in_chunk() || job_.prompt.requester != other.job_.prompt.requester) return false;
  const std::size_t needed = *other.useful_from_;
  return sequence_.length() < needed && needed <= reusable_.size() &&
         std::ranges::equal(tokens_.first(needed), other.tokens_.first(needed));
}

Steps Prefill::load_saved_stretch() {
  const std::size_t start = sequence_.length();
  const std::size_t stretch = std::ranges::upper_bound(stretch_ends_, start) - stretch_ends_.begin();
  if (stretch == stretch_ends_.size() || stretch <= stretches_tried_) co_return;
  stretches_tried_ = stretch;
  co_yield runtime_.store->load(tokens_.first(stretch_ends_[stretch]), stretch_ends_[stretch - 1], sequence_.pages(),
                                runtime_.cache);
  catch_up();
  reused_ += sequence_.length() - start;
  runtime_.cache.shrink_to(runtime_.cache_bytes);
}

void Prefill::save_stretches() {
  for (std::size_t& i = stretches_saved_; i + 1 < stretch_ends_.size() && stretch_ends_[i + 1] <= sequence_.length();
       ++i) {
    runtime_.store->save(tokens_.first(stretch_ends_[i + 1]), stretch_ends_[i], runtime_.cache);
  }
}

void Prefill::plan_snapshots() {
  snapshots_.clear();
  log_from_ = sequence_.state_position();
  for (const Checkpoint& checkpoint : job_.prompt.checkpoints) {
    snapshots_.push_back({checkpoint.position, /*at_checkpoint=*/true});
    if (checkpoint.position >= sequence_.length()) log_from_ = checkpoint.position;
  }
  if (tokens_.size() - log_from_ <= longest_replay) return;
  log_from_ = std::max(tokens_.size() - rewind_tokens, sequence_.length());
  snapshots_.push_back({log_from_, /*at_checkpoint=*/false});
}

Steps Prefill::run_chunk() {
  plan_snapshots();
  // Even chunks, because a short last one would read all the weights for a few rows.
  const std::size_t start = sequence_.length();
  const std::size_t left = tokens_.size() - start;
  const std::size_t rows = pass_.kernels().batch_limits().chunk_rows;
  const std::size_t chunks = std::max<std::size_t>((left + rows * 3 / 4) / rows, 1);
  const std::span<const TokenId> chunk = tokens_.subspan(start, left / chunks);

  const Keep keep{snapshots_, log_from_, tokens_.size()};
  Batch batch = sequence_.prepare(chunk, chunk.size(), keep);
  batch.first_wanted =
      std::clamp(job_.score_from.value_or(tokens_.size()) - 1, start, start + chunk.size() - 1) - start;
  useful_from_ =
      std::clamp(std::max(log_from_, tokens_.size() - std::min(left, rewind_tokens)), start + 1, start + chunk.size());
  co_yield pass_.run(batch);
  pass_.carry(pass_.hidden()[chunk.size() - 1]);
  pass_.kernels().finish();
  useful_from_.reset();

  sequence_.commit(chunk);
  if (sequence_.length() < tokens_.size()) sequence_.keep_current_state();
  sequence_.publish(runtime_.cache, job_.prompt.requester);
  save_stretches();
  runtime_.cache.shrink_to(runtime_.cache_bytes);
}

// The hidden state at position p predicts the token at p + 1.
Steps Prefill::score(std::size_t first_position) {
  const std::size_t end = std::min(sequence_.length(), tokens_.size() - 1);
  for (std::size_t p = std::max(first_position, *job_.score_from - 1); p < end; p += scored_rows) {
    const Rows hidden = pass_.hidden().slice(p - first_position, std::min(scored_rows, end - p));
    const Rows logits = pass_.logits(hidden, runtime_.network.weights.head);
    for (std::size_t r = 0; r < logits.count; ++r) job_.on_score(p + r + 1, pass_.read(logits.slice(r, 1)));
    co_yield Pause{};
  }
}
}  // namespace engine
