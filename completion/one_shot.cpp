// Completion for commands, which have no idle time: they wait for the whole prompt.
#include "completion/one_shot.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "completion/inline_job.h"
#include "completion/memory.h"
#include "completion/prompt/builder.h"
#include "context_builder/repository.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
struct WholePrompt {
  Builder builder;
  Spot spot;
  Chain chain;
  Tail tail;
};

WholePrompt build(engine::Engine& engine, const Place& place, const Options& options) {
  const Document& document = place.document;
  context_builder::Repository repository({.folders = place.folders, .exclude = options.exclude});
  Spot spot = spot_in(document, repository.prompt_path(document.path), place.offset);
  if (repository.is_excluded(document.path, document.text)) {
    throw support::Error(fmt::format("{} is ignored, generated, minified or secret, so it enters no prompt", spot.name),
                         "choose another file, or change the ignore files or context.exclude");
  }
  repository.update_buffer(document.path, document.text);
  for (const std::string& problem : repository.scan().problems) spdlog::warn("{}", problem);

  Builder builder(engine.tokenizer(), place.folders, choose_budget(engine, options), options.order);
  const PackPart part = PackPart::whole(builder.pack(repository, repository.focus()));
  Chain chain = builder.wide(spot, part, part.tokens().size(), snippets_from(repository, part));
  Tail tail = *chain.tail_at(spot, engine.tokenizer());
  return {std::move(builder), std::move(spot), std::move(chain), std::move(tail)};
}

std::vector<std::string> names_of(const auto& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const auto& part : parts) names.push_back(part.path);
  return names;
}
}  // namespace

PromptReport describe_prompt(engine::Engine& engine, const Place& place, const Options& options) {
  const auto [builder, spot, chain, tail] = build(engine, place, options);
  Tokens tokens = chain.prompt(tail).tokens;
  return {.text = engine.tokenizer().decode(tokens) + tail.healing,
          .tokens = std::move(tokens),
          .healing = tail.healing,
          .layers = {{"pack", chain.pack.tokens().size(), names_of(chain.pack.pieces())},
                     {"working_set", chain.working_set.size(), names_of(chain.snippets)},
                     {"frame", chain.before_tail.size() + chain.after_tail.size(), {spot.name}},
                     {"tail", tail.tokens.size(), {spot.name}}}};
}

Answer complete_once(engine::Engine& engine, const Place& place, const Options& options,
                     const std::function<void(std::size_t warm, std::size_t total)>& progress) {
  const auto [builder, spot, chain, tail] = build(engine, place, options);
  Answer answer;
  engine::Job job =
      inline_job(engine, builder.format(), options, spot, chain.prompt(tail, options.state_folder.has_value()),
                 tail.healing, [&](Answer given) { answer = std::move(given); });
  if (progress) job.on_progress = [&, total = job.prompt.tokens.size()](std::size_t warm) { progress(warm, total); };
  const auto finish = job.on_done;
  finish(engine::run(engine, std::move(job)));
  if (answer.kind == Answer::Kind::failed) {
    throw support::Error("the model could not complete this prompt", answer.error);
  }
  return answer;
}
}  // namespace completion
