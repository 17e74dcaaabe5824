// An engine that takes no time, so that a benchmark sees only what foretype does around the model.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "engine/engine.h"
#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"

namespace bench {
// It has the tokenizer of the model that it is given.
class InstantEngine : public engine::Engine {
 public:
  explicit InstantEngine(const std::filesystem::path& model, std::string first_reply = "")
      : reply(std::move(first_reply)), tokenizer_(engine::Gguf(model)) {}

  std::string reply;  // To every job.

  [[nodiscard]] const engine::ModelInfo& info() const override { return info_; }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return tokenizer_; }
  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    return prompt.size();
  }
  [[nodiscard]] engine::Speed measure_speed() override { return {}; }

  void submit(engine::Job job) override {
    engine::Finish finish = engine::Finish::stop_token;
    if (job.on_token) {
      for (const engine::TokenId token : tokenizer_.encode(job.healing + reply)) {
        if (job.on_token(token, 0)) continue;
        finish = engine::Finish::stopped;
        break;
      }
    }
    job.on_done({.finish = finish, .stats = {.prompt_tokens = job.prompt.tokens.size()}});
  }

 private:
  engine::ModelInfo info_{.name = "instant instruct", .context_tokens = 262144};
  engine::Tokenizer tokenizer_;
};
}  // namespace bench
