#include "completion/quality/likelihood.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/error.h"

namespace completion::quality {
Likelihood likelihood_of(engine::Engine& engine, engine::Prompt prompt, const Tokens& text) {
  const std::size_t start = prompt.tokens.size();
  append(prompt.tokens, text);
  Likelihood likelihood;
  engine::Job job{.prompt = std::move(prompt), .score_from = start};
  job.on_score = [&](std::size_t position, std::span<const float> logits) {
    if (position - start >= text.size()) return;
    const float top = std::ranges::max(logits);
    const float own = logits[text[position - start]];
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit - top);
    likelihood.log_probability += own - top - std::log(sum);
    likelihood.first_choices += own == top ? 1 : 0;
  };
  const engine::Outcome outcome = engine::run(engine, std::move(job));
  if (outcome.finish == engine::Finish::failed) throw support::Error("the model could not be scored", outcome.error);
  return likelihood;
}
}  // namespace completion::quality
