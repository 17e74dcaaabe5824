// Plays given text back as a job's output, for the engines that tests script.
#pragma once

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/tokenizer/tokenizer.h"

namespace test {
class ScriptedOutput {
 public:
  ScriptedOutput() = default;
  // The job's healing comes first. A special token's spelling stands for that token, unless a NUL splits it.
  ScriptedOutput(const engine::Tokenizer& tokenizer, const engine::Job& job, const std::string& text,
                 engine::Finish at_end = engine::Finish::stop_token)
      : tokens_(tokenizer.encode(job.healing)), at_end_(at_end) {
    std::istringstream parts(text);
    for (std::string part; std::getline(parts, part, '\0');) {
      for (const engine::TokenId token : tokenizer.encode_with_special(part)) {
        if (std::ranges::count(job.banned_tokens, token) == 0) tokens_.push_back(token);
      }
    }
  }

  // How the job ends, if no token is left to give.
  [[nodiscard]] std::optional<engine::Finish> finish(const engine::Job& job) const {
    if (count_ == job.max_tokens) return engine::Finish::length;
    return count_ == tokens_.size() ? std::optional(at_end_) : std::nullopt;
  }

  // Gives the job its next token, or says how it has ended.
  std::optional<engine::Finish> step(const engine::Job& job) {
    if (const std::optional<engine::Finish> ended = finish(job)) return ended;
    if (std::ranges::count(job.stop_tokens, tokens_[count_]) > 0) return engine::Finish::stop_token;
    const engine::TokenId token = tokens_[count_++];
    return job.on_token && !job.on_token(token, 0) ? std::optional(engine::Finish::stopped) : std::nullopt;
  }

  [[nodiscard]] std::span<const engine::TokenId> written() const { return std::span(tokens_).first(count_); }

 private:
  std::vector<engine::TokenId> tokens_;
  engine::Finish at_end_ = engine::Finish::stop_token;
  std::size_t count_ = 0;
};
}  // namespace test
