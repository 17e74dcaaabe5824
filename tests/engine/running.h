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
  job.on_logits = [&output](std::span<const float> logits) {
    output.logits.emplace_back(logits.begin(), logits.end());
  };
  job.on_token = [&output, own = job.on_token](TokenId token, float log_probability) {
    output.tokens.push_back(token);
    return !own || own(token, log_probability);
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

// Its head tells only two tokens apart, so that even a random MTP layer is often right.
inline std::filesystem::path two_token_model(const ScratchFolder& scratch) {
  EditedGguf model(golden("qwen35moe"));
  const GgufTensor& head = *model.original.find_tensor("output.weight");
  std::vector<float> two_rows = values_of(head);
  std::fill(two_rows.begin() + head.dims[0], two_rows.end(), 0.0F);
  for (std::size_t i = 0; i < head.dims[0]; ++i) two_rows[head.dims[0] + i] = -two_rows[i];
  model.set_tensor("output.weight", head.dims, two_rows);
  return model.save(scratch / "two-tokens.gguf");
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
