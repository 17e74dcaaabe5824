#include "completion/suggest/writers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "completion/suggest/trimming/remainder.h"
#include "completion/text.h"
#include "support/os/hardware.h"

namespace completion {
bool Writers::follow_options(const std::shared_ptr<const Options>& own) {
  const Options& options = own ? *own : context_.options();
  if (options == switches_.options()) return false;
  switches_ = Switches(context_.repository().options().folders, options);
  return true;
}

Writers::Prepared Writers::for_request(const Document& document, const Request& request) {
  context_builder::Repository& repository = context_.repository();
  if (const std::optional<std::string_view> reason = repository.why_excluded(document.path, document.text)) {
    if (request.trigger != Trigger::invoked) return {};
    return {.excuse = fmt::format("{} is excluded, so it gets no suggestions: {}",
                                  repository.prompt_path(document.path), *reason)};
  }
  Prepared prepared{masked_spot(repository, document, request.cursor.offset, request.selected)};
  if (!prepared.masked.may_suggest) return {};
  prepared.request = prepared.masked.to_masked(request);
  // The model goes on from the item that is selected in the editor's menu.
  const auto& item = prepared.request.selected;
  const Spot spot = item ? trimming::after_accepting(*item, prepared.masked.spot) : prepared.masked.spot;
  if (!switches_.are_off_at(spot)) prepared.writer = writer_on(context_.prompt_for(spot), spot, request.trigger);
  return prepared;
}

std::shared_ptr<SuggestionWriter> Writers::ahead(const Spot& spot, Trigger trigger) {
  if (switches_.are_off_at(spot) || support::on_battery(context_.options().pace.system_root)) return nullptr;
  std::optional<Fit> found = context_.cached_prompt_for(spot);
  return found ? writer_on(std::move(*found), spot, trigger) : nullptr;
}

void Writers::rest_at(const Document& document, std::size_t offset) {
  context_builder::Repository& repository = context_.repository();
  repository.recheck_rules();
  if (repository.why_excluded(document.path, document.text)) return warm(Rests::Kind::cursor, {});
  const Spot spot = masked_spot(repository, document, std::min(offset, document.text->size())).spot;
  // That is a pause in typing, which is better spent on widening the prompt.
  warm(Rests::Kind::cursor, context_.was_last_asked_at(spot) ? std::vector<Spot>() : spots_around(spot));
}

// The user jumps to the edit's start, is left at its end by accepting it, and may go on to the end of that line.
void Writers::expect_edit(const Document& document, const Edit& edit) {
  context_builder::Repository& repository = context_.repository();
  repository.recheck_rules();
  if (repository.why_excluded(document.path, document.text)) return warm(Rests::Kind::next_edit, {});
  const Document edited{document.path, document.language,
                        std::make_shared<const std::string>(apply_edits(*document.text, std::array{edit}))};
  const Spot after = masked_spot(repository, edited, edit.begin + edit.text.size()).spot;
  warm(Rests::Kind::next_edit, {masked_spot(repository, document, edit.begin).spot,
                                after,
                                {after.document, after.name, line_end(*after.document.text, after.offset)}});
}

void Writers::warm(Rests::Kind kind, std::vector<Spot> spots) {
  std::erase_if(spots, [&](const Spot& spot) { return switches_.are_off_at(spot); });
  context_.note_rest(kind, std::move(spots));
}

std::shared_ptr<SuggestionWriter> Writers::writer_on(Fit found, const Spot& spot, Trigger trigger) const {
  // The prompt was sized to leave room for the workspace's longest suggestion, and a folder may ask for a longer one.
  Options options = switches_.options();
  const std::size_t room = minus(context_.engine().info().context_tokens, context_.builder().shares().total);
  options.max_tokens = std::min(options.max_tokens, std::max(context_.options().max_tokens, room));
  return std::make_shared<SuggestionWriter>(context_.engine(), context_.builder().format(), options, spot,
                                            std::move(found.prompt), std::move(found.tail.healing), trigger);
}
}  // namespace completion
