#include "completion/suggest/one_shot.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "completion/prompt/builder.h"
#include "completion/prompt/masked_spot.h"
#include "completion/suggest/suggestion_writer.h"
#include "completion/suggest/switches.h"
#include "completion/warm/pack_store.h"
#include "context_builder/repository.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
struct WholePrompt {
  Builder builder;
  MaskedSpot masked;
  Chain chain;
  Tail tail;
};

WholePrompt build(engine::Engine& engine, const CursorRequest& request, const Options& options) {
  const Document& document = request.document;
  context_builder::Repository repository(options.workspace(request.folders));
  repository.update_buffer(document.path, document.text);
  MaskedSpot masked = masked_spot(repository, document, request.offset);
  const Spot& spot = masked.spot;
  require_included(repository, document);
  for (const std::string& problem : repository.scan().problems) spdlog::warn("{}", problem);

  Builder builder(engine, request.folders, choose_budget(engine, options), choose_order(engine, options).value().order);
  const PackPart part = PackPart::whole(builder.pack(repository, repository.focus()));
  Chain chain = builder.wide(spot, part, part.tokens().size(), snippets_from(repository, part));
  Tail tail = *chain.tail_at(spot, engine.tokenizer());
  return {std::move(builder), std::move(masked), std::move(chain), std::move(tail)};
}
}  // namespace

PromptReport describe_prompt(engine::Engine& engine, const CursorRequest& request, const Options& options) {
  const auto [builder, masked, chain, tail] = build(engine, request, options);
  return chain.report(tail, masked.spot, engine.tokenizer());
}

Answer complete_once(engine::Engine& engine, const CursorRequest& request, const Options& options,
                     const std::function<void(std::size_t warm, std::size_t total)>& progress) {
  const auto [builder, masked, chain, tail] = build(engine, request, options);
  const Spot& spot = masked.spot;
  if (!masked.may_suggest || Switches(request.folders, options).are_off_at(spot))
    return {.suggestion = {.begin = masked.editor_offset, .end = masked.editor_offset}};
  const auto writer = std::make_shared<SuggestionWriter>(engine, builder.format(), options, spot,
                                                         chain.prompt(tail, options.state_folder.has_value()),
                                                         tail.healing, Trigger::invoked);
  engine::Job like;
  if (progress) like.on_progress = [&](std::size_t warm) { progress(warm, writer->prompt_tokens()); };
  return masked.to_editor(first_choice(engine, writer, like));
}
}  // namespace completion
