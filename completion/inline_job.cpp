// The engine's job for one suggestion.
#include "completion/inline_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "completion/answer/trim.h"
#include "completion/prompt/budget.h"
#include "completion/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
struct Output {
  Text document;  // Keeps alive what the trimmer looks at.
  Trimmer trimmer;
  std::size_t healing_bytes;
  std::string bytes;

  [[nodiscard]] std::string_view written() const {
    return std::string_view(bytes).substr(std::min(healing_bytes, bytes.size()));
  }
};

Answer answer_from(const Output& output, const engine::Outcome& outcome) {
  if (outcome.finish == engine::Finish::cancelled) return {.kind = Answer::Kind::cancelled};
  if (outcome.finish == engine::Finish::failed) return {.kind = Answer::Kind::failed, .error = outcome.error};
  return {.suggestion = output.trimmer.suggestion(output.written(), outcome.finish == engine::Finish::length),
          .stats = outcome.stats};
}
}  // namespace

engine::Job inline_job(const engine::Engine& engine, const Format& format, const Options& options, const Spot& spot,
                       engine::Prompt prompt, std::string healing, std::function<void(Answer)> reply) {
  const Text& text = spot.document.text;
  const auto output =
      std::make_shared<Output>(Output{text, {*text, spot.offset, options.multiline}, healing.size(), {}});
  engine::Job job{.prompt = std::move(prompt),
                  .max_tokens = fit_output(options.max_tokens, engine.info()),
                  .healing = std::move(healing),
                  .stop_tokens = format.stop_tokens(),
                  .banned_tokens = format.banned_tokens()};
  job.on_token = [output, &tokenizer = engine.tokenizer()](engine::TokenId token, std::span<const float>) {
    output->bytes += tokenizer.bytes(token);
    return !output->trimmer.has_enough(output->written());
  };
  job.on_done = [output, reply = std::move(reply)](const engine::Outcome& outcome) {
    reply(answer_from(*output, outcome));
  };
  return job;
}

Spot spot_in(const Document& document, std::string name, std::size_t offset) {
  if (offset > document.text->size()) {
    throw support::Error(fmt::format("the cursor is past the end of {}", name), "give a position inside the text");
  }
  return {document, std::move(name), character_start(*document.text, offset)};
}
}  // namespace completion
