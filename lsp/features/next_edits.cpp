// Next edits, for our plugins and for clients that know Copilot's method.
#include <algorithm>
#include <array>

#include "lsp/chat/saved_text.h"
#include "lsp/features/features.h"
#include "lsp/protocol/next_edit_methods.h"
#include "support/text/lines.h"

namespace lsp {
namespace {
namespace next_edit = completion::next_edit;

constexpr std::size_t most_diagnostics = 16;

next_edit::Request next_edit_request(Window& window, const NextEdit::Params& params) {
  const OpenDocument& document = window.documents.at(params.uri);
  next_edit::Request request{.file = document.path, .offset = document.buffer.offset_at(params.position)};
  for (const NextEdit::Diagnostic& diagnostic : params.diagnostics) {
    const OpenDocument* other = window.documents.find(diagnostic.uri);
    if (other == nullptr || request.problems.size() == most_diagnostics) continue;
    const Position start = other->buffer.position_at(other->buffer.offset_at(diagnostic.range.start));
    request.problems.push_back({other->path, static_cast<std::uint32_t>(start.line), diagnostic.message});
  }
  return request;
}

// Gives the offer as the editor will get it, and has its place warmed. Nothing if the file no longer has the lines that
// the offer was made for.
std::optional<NextEdit::Item> present(const Window& window, Assistant& assistant, const next_edit::Offer& offer,
                                      bool by_whole_lines) {
  constexpr std::array origins{"rename", "repeat", "import", "argument", "model"};
  const OpenDocument* open = window.documents.with_path(offer.file);
  const std::optional<TextBuffer> saved =
      open != nullptr ? std::nullopt : saved_text(offer.file, window.capabilities.encoding);
  if (open == nullptr && !saved) return std::nullopt;
  const TextBuffer& buffer = open != nullptr ? open->buffer : *saved;
  const std::string_view text = buffer.text();
  const std::size_t begin = buffer.offset_at({offer.first_line, 0});
  const std::size_t end =
      support::line_end(text, support::lines_down(text, begin, std::ranges::count(offer.old_lines, '\n')));
  const std::string_view lines = text.substr(begin, end - begin);
  std::optional<support::Edit> edit = offer.edit_within(lines);
  if (!edit) return std::nullopt;
  if (completion::Completer* completer = assistant.completer()) {
    completer->expect_edit(
        {offer.file, open != nullptr ? open->language : "", std::make_shared<const std::string>(text)},
        {begin + edit->begin, begin + edit->end, edit->text}, assistant.options_for(offer.file));
  }
  if (by_whole_lines) edit = {0, lines.size(), support::apply_edits(lines, std::array{*edit})};
  return NextEdit::Item{
      .id = offer.id,
      .uri = open != nullptr ? open->uri : window.uri_of(offer.file),
      .version = open != nullptr ? open->version : std::nullopt,
      .edit = {{buffer.position_at(begin + edit->begin), buffer.position_at(begin + edit->end)}, edit->text},
      .old_lines = std::string(lines),
      .source = origins.at(static_cast<std::size_t>(offer.origin))};
}

struct NextEditHandler {
  template <class Method>
  void operator()(const NextEdit::Params& params, Reply<Method> given) const {
    constexpr bool is_copilots = std::is_same_v<Method, CopilotInlineEdit>;
    next_edit::Request request = next_edit_request(window, params);
    const OpenDocument& document = window.documents.at(params.uri);
    assistant.follow_settings_files();
    const std::optional<completion::Options> options = assistant.next_edit_options(document.path);
    if (!options) return std::move(given).send({});
    request.options = *options;
    request.may_leave_file = !is_copilots;
    router.make_latest(given, document.path, Router::Lane::next_edit);
    const auto reply = shared(std::move(given));
    assistant.find_next_edit(
        std::move(request), reply->stop_token(),
        [&window = window, &assistant = assistant, reply](const std::optional<next_edit::Offer>& offer) {
          NextEdit::Result result;
          try {
            // Some of Copilot's clients count UTF-16 whatever was agreed, and all of them find the
            // changed words themselves.
            if (offer) result.item = present(window, assistant, *offer, is_copilots);
          } catch (const support::Error& error) {
            return std::move(*reply).fail(ErrorCode::request_failed, error.what());
          }
          std::move(*reply).send(result);
        });
  }

  Router& router;
  Window& window;
  Assistant& assistant;
};
}  // namespace

void add_next_edits(Router& router, Window& window, Assistant& assistant) {
  router.on<NextEdit>(NextEditHandler{router, window, assistant});
  router.on<CopilotInlineEdit>(NextEditHandler{router, window, assistant});
  router.on<RejectNextEdit>([&](const RejectNextEdit::Params& params) { assistant.next_editor().reject(params.id); });
}
}  // namespace lsp
