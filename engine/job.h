// One piece of work for the engine, and what comes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/sampling.h"
#include "engine/token.h"

namespace engine {
// A place where later prompts are likely to branch off. A recurrent model can resume only at a checkpoint, or within
// the last 16 or more tokens of a recent prompt and the first 64 that it generated. A checkpoint costs one state (63
// MiB on the 35B), so mark few.
struct Checkpoint {
  std::size_t position;  // Tokens before it.
  // Also kept on disk, and read back by any later job that marks the same checkpoint after the same tokens. Each file
  // holds the stretch since the previous saved checkpoint. Mark only text that may be stored.
  bool saved = false;
};

// A cache hit shows in a job's figures and timing, and so lets a caller guess another's prompt token by token. Whoever
// can reach the HTTP port therefore never hits what the user's editors and commands have computed.
enum class Requester { user, port };

struct Prompt {
  std::vector<TokenId> tokens;
  std::vector<Checkpoint> checkpoints;  // Ascending.
  // What it is typed in. While two projects live, the cache keeps the latest prompt of each, however old.
  std::weak_ptr<const void> project;
  Requester requester = Requester::user;
};

// A job gives way to one of an earlier class between two ops, and then goes on without loss. `expected` is for a
// prompt that the user is likely to ask for next, which must not wait behind minutes of background work, nor be pushed
// out of the cache by it.
enum class Priority { typing, chat, expected, background };

struct Stats {
  std::size_t prompt_tokens = 0;
  std::size_t reused_tokens = 0;
  std::size_t computed_tokens = 0;  // Prompt tokens that the job had to wait for.
  std::size_t generated_tokens = 0;
  std::size_t drafted_tokens = 0;
  std::size_t accepted_tokens = 0;
  double prefill_ms = 0;
  double decode_ms = 0;

  // For a job that goes on with this one's output, so that all its time counts as decoding.
  void add_continuation(const Stats& more) {
    generated_tokens += more.generated_tokens;
    drafted_tokens += more.drafted_tokens;
    accepted_tokens += more.accepted_tokens;
    decode_ms += more.prefill_ms + more.decode_ms;
  }
};

enum class Finish {
  stop_token,  // The model wrote one of `stop_tokens`.
  stopped,     // `on_token` returned false.
  length,      // `max_tokens` were written, or the model's context is full.
  cancelled,
  failed,
};

struct Outcome {
  Finish finish = Finish::length;
  std::string error;  // Cause and hint, if it failed.
  Stats stats;
};

// The callbacks run on the engine's thread: they must be quick, and may submit further jobs.
struct Job {
  Prompt prompt;
  Priority priority = Priority::typing;
  std::size_t max_tokens = 0;  // With 0 the job only warms the cache.
  Sampling sampling;
  // Token healing: bytes that were taken off the end of the prompt. The output begins with them.
  std::string healing;
  std::vector<TokenId> stop_tokens;  // Not passed to `on_token`.
  std::vector<TokenId> banned_tokens;
  // Text that the output is expected to copy, with edits. It is drafted from, which saves time and changes nothing.
  std::vector<TokenId> likely_output;
  std::stop_token cancelled;

  // Each generated token, with the log of its probability among the tokens that were allowed, after the penalties and
  // before the temperature. Returning false ends the job.
  std::function<bool(TokenId token, float log_probability)> on_token;
  // The model's raw logits for each token, just before `on_token` and valid until that returns. On a GPU they cost a
  // download. While healing, the tokens that cannot heal have −∞.
  std::function<void(std::span<const float> logits)> on_logits;
  // Scoring: `on_score` gets the logits that predict each prompt token from this position (at least 1) on.
  std::optional<std::size_t> score_from;
  std::function<void(std::size_t position, std::span<const float> logits)> on_score;
  // How many prompt tokens are in the cache so far.
  std::function<void(std::size_t warm_tokens)> on_progress;
  // Called exactly once, also when the job is cancelled or the engine is destroyed.
  std::function<void(const Outcome&)> on_done;
};
}  // namespace engine
