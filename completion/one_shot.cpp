// Completion for commands, which have no idle time: they wait for the whole prompt.
#include "completion/one_shot.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "completion/memory.h"
#include "completion/prompt/builder.h"
#include "completion/suggestion_writer.h"
#include "completion/switches.h"
#include "context_builder/repository.h"
#include "engine/tokenizer/tokenizer.h"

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
  require_included(repository, spot);
  repository.update_buffer(document.path, document.text);
  for (const std::string& problem : repository.scan().problems) spdlog::warn("{}", problem);

  Builder builder(engine, place.folders, choose_budget(engine, options), choose_order(engine, options).value().order);
  const PackPart part = PackPart::whole(builder.pack(repository, repository.focus()));
  Chain chain = builder.wide(spot, part, part.tokens().size(), snippets_from(repository, part));
  Tail tail = *chain.tail_at(spot, engine.tokenizer());
  return {std::move(builder), std::move(spot), std::move(chain), std::move(tail)};
}
}  // namespace

PromptReport describe_prompt(engine::Engine& engine, const Place& place, const Options& options) {
  const auto [builder, spot, chain, tail] = build(engine, place, options);
  return chain.report(tail, spot, engine.tokenizer());
}

Answer complete_once(engine::Engine& engine, const Place& place, const Options& options,
                     const std::function<void(std::size_t warm, std::size_t total)>& progress, Healing healing) {
  auto [builder, spot, chain, tail] = build(engine, place, options);
  if (Switches(place.folders, options).are_off_at(spot))
    return {.suggestion = {.begin = spot.offset, .end = spot.offset}};
  if (healing == Healing::off) append(tail.tokens, engine.tokenizer().encode(std::exchange(tail.healing, {})));
  const auto writer = std::make_shared<SuggestionWriter>(engine, builder.format(), options, spot,
                                                         chain.prompt(tail, options.state_folder.has_value()),
                                                         tail.healing, Trigger::invoked);
  engine::Job manner;
  if (progress) manner.on_progress = [&](std::size_t warm) { progress(warm, writer->prompt_tokens()); };
  return first_choice(engine, writer, manner);
}
}  // namespace completion
