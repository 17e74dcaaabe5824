#include "completion/prompt/masked_spot.h"

#include <fmt/core.h>

#include "completion/prompt/builder.h"
#include "context_builder/repository.h"
#include "context_builder/secrets/masking.h"
#include "support/error.h"

namespace completion {
Request MaskedSpot::to_masked(Request request) const {
  request.cursor.offset = spot.offset;
  if (request.selected) {
    request.selected->begin += spot.offset - editor_offset;
    request.selected->end += spot.offset - editor_offset;
  }
  if (request.on_partial) {
    request.on_partial = [self = *this, send = request.on_partial](const Suggestion& so_far) {
      send(self.to_editor(so_far));
    };
  }
  return request;
}

Suggestion MaskedSpot::to_editor(Suggestion suggestion) const {
  suggestion.begin += editor_offset - spot.offset;
  suggestion.end += editor_offset - spot.offset;
  return suggestion;
}

Answer MaskedSpot::to_editor(Answer answer) const {
  if (answer.kind != Answer::Kind::done) return answer;
  answer.suggestion = to_editor(std::move(answer.suggestion));
  for (Suggestion& other : answer.alternatives) other = to_editor(std::move(other));
  return answer;
}

MaskedSpot masked_spot(context_builder::Repository& repository, const Document& document, std::size_t offset,
                       const std::optional<support::Edit>& selected) {
  Spot spot = spot_in(document, repository.prompt_path(document.path), offset);
  offset = spot.offset;
  if (selected && (selected->begin > selected->end || selected->end > document.text->size()))
    throw support::Error("the selected item lies outside " + spot.name, "give a range inside the text");
  const auto masked = repository.masked(document.path, document.text);
  spot.document.text = masked->text();
  spot.offset = masked->masked_offset(offset);
  if (!selected) return {std::move(spot), !masked->touches_secret(offset, offset), offset};

  // An editor's menu offers the words of other buffers, which may be secrets too.
  const auto& [begin, end, item] = *selected;
  const auto with_item = repository.masked(
      document.path,
      std::make_shared<const std::string>(std::string(*document.text).replace(begin, end - begin, item)));
  return {std::move(spot),
          !masked->touches_secret(begin, end) && !with_item->touches_secret(begin, begin + item.size()), offset};
}

void require_included(context_builder::Repository& repository, const Document& document) {
  if (const std::optional<std::string_view> reason = repository.why_excluded(document.path, document.text)) {
    throw support::Error(
        fmt::format("{} is excluded, so it enters no prompt: {}", repository.prompt_path(document.path), *reason),
        "choose another file, or change the ignore files or context.exclude");
  }
}
}  // namespace completion
