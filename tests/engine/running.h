// Runs jobs on the golden models, and keeps every bit that they give.
#pragma once

#include <random>
#include <vector>

#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "tests/engine/model_files.h"

namespace engine::test {
using Tokens = std::vector<TokenId>;
using Logits = std::vector<std::vector<float>>;

struct Output {
  Tokens tokens;
  Logits logits;
  Outcome outcome;
};

// The job's own `on_token`, if any, still decides when to stop.
inline void record(Job& job, Output& output) {
  job.on_token = [&output, own = job.on_token](TokenId token, std::span<const float> logits) {
    output.tokens.push_back(token);
    output.logits.emplace_back(logits.begin(), logits.end());
    return !own || own(token, logits);
  };
}

inline Output run_recorded(Engine& engine, Job job) {
  Output output;
  record(job, output);
  output.outcome = run(engine, std::move(job));
  return output;
}

inline Output generate(Engine& engine, const Prompt& prompt, std::size_t max_tokens = 4) {
  return run_recorded(engine, {.prompt = prompt, .max_tokens = max_tokens});
}

// One thread, no drafts and an empty cache.
inline Output generate_cold(EngineOptions options, const Tokens& tokens, std::size_t max_tokens = 4) {
  options = {.model = options.model, .kv = options.kv, .draft = Draft::off};
  return generate(*load_engine(options), {tokens}, max_tokens);
}

inline Tokens random_tokens(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Tokens tokens(count);
  for (TokenId& token : tokens) token = static_cast<TokenId>(random() % 256);
  return tokens;
}

inline Tokens operator+(Tokens first, const Tokens& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}
}  // namespace engine::test
