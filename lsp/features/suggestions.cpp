// Suggestions: as ghost text, whole or line by line, and as an item in the editor's menu. Also the prompt behind them.
#include <algorithm>

#include "lsp/features/features.h"
#include "support/text/ascii.h"

namespace lsp {
namespace {
using completion::Suggestion;

TextEdit edit_of(const TextBuffer& buffer, const Suggestion& suggestion) {
  return {{buffer.position_at(suggestion.begin), buffer.position_at(suggestion.end)}, suggestion.text};
}

void add_item(InlineCompletion::Result& result, const TextBuffer& buffer, const Suggestion& suggestion) {
  result.items.push_back(edit_of(buffer, suggestion));
}

// A menu filters by the word at the cursor, so the item takes that word's place.
void add_item(MenuCompletion::Result& result, const TextBuffer& buffer, Suggestion suggestion) {
  const std::size_t cursor = suggestion.begin;
  while (suggestion.begin > 0 && support::is_word_byte(buffer.text()[suggestion.begin - 1])) --suggestion.begin;
  suggestion.text.insert(0, buffer.text().substr(suggestion.begin, cursor - suggestion.begin));

  const std::string_view text = support::trim(suggestion.text);
  const std::string_view first_line = text.substr(0, text.find('\n'));
  result.items.push_back({std::string(first_line) + (first_line == text ? "" : " …"), edit_of(buffer, suggestion)});
}

completion::Request request_at(const OpenDocument& document, const InlineCompletion::Params& params) {
  const TextBuffer& buffer = document.buffer;
  completion::Request request{
      .cursor = {document.path, buffer.offset_at(params.position)},
      .trigger = params.invoked ? completion::Trigger::invoked : completion::Trigger::automatic};
  if (!params.selected) return request;

  const auto& [range, text] = *params.selected;
  request.selected = {buffer.offset_at(range.start), buffer.offset_at(range.end), text};
  std::erase(request.selected->text, '\r');
  if (range.start.line != params.position.line || range.end.line != params.position.line ||
      request.selected->begin > request.cursor.offset || request.selected->end < request.cursor.offset) {
    throw RpcError(ErrorCode::invalid_params, "params.context.selectedCompletionInfo.range has a wrong value",
                   "send a range that holds the position and stays on its line");
  }
  return request;
}

struct Suggester {
  template <class Method>
  void operator()(const InlineCompletion::Params& params, Reply<Method> given) const {
    const OpenDocument& document = documents.at(params.uri);
    assistant.follow_settings_files();
    assistant.wake();
    if (assistant.completer() == nullptr && !assistant.is_waking()) {
      assistant.retry_if_stuck();
      // Whoever asks outright is told why not. An error for each key would be noise.
      if (const auto& error = assistant.model_error(); error && params.invoked) {
        return std::move(given).fail(ErrorCode::request_failed, *error);
      }
      return std::move(given).send({});
    }

    completion::Request request = request_at(document, params);
    const auto reply = shared(std::move(given));
    // An empty list rather than an error, which some editors would log at each key.
    pending.begin(document.path, [reply] { std::move(*reply).send({}); });

    // A request that has not been answered is still the pending one, and its document is open and unchanged.
    const std::stop_token answered = reply->stop_token();
    if (std::is_same_v<Method, StreamedInlineCompletion> && reply->takes_partials()) {
      request.on_partial = [&document, reply, answered](const Suggestion& so_far) {
        if (!answered.stop_requested())
          reply->send_partial(InlineCompletion::Result{{edit_of(document.buffer, so_far)}});
      };
    }
    assistant.suggest(std::move(request), answered, [&document, reply, answered](const completion::Answer& answer) {
      if (!answered.stop_requested()) send_answer(std::move(*reply), document.buffer, answer);
    });
  }

  template <class Method>
  static void send_answer(Reply<Method>&& reply, const TextBuffer& buffer, const completion::Answer& answer) {
    if (answer.kind == completion::Answer::Kind::failed) {
      return std::move(reply).fail(ErrorCode::request_failed, answer.error);
    }
    typename Method::Result result;
    if (answer.kind == completion::Answer::Kind::done) {
      if (!answer.suggestion.text.empty()) add_item(result, buffer, answer.suggestion);
      for (const Suggestion& other : answer.alternatives) add_item(result, buffer, other);
    }
    std::move(reply).send(result);
  }

  Documents& documents;
  Assistant& assistant;
  PendingSuggestion& pending;
};
}  // namespace

void add_suggestions(Router& router, Documents& documents, Assistant& assistant, PendingSuggestion& pending) {
  const Suggester suggest{documents, assistant, pending};
  router.on<InlineCompletion>(suggest);
  router.on<StreamedInlineCompletion>(suggest);

  // Editors call a menu "invoked" when a letter opens it too.
  router.on<MenuCompletion>([&, suggest](const PositionParams& params, Reply<MenuCompletion> reply) {
    if (assistant.settings().completion_menu == "off") return std::move(reply).send({});
    suggest({params, false}, std::move(reply));
  });

  router.on<DismissSuggestion>([&](const Nothing& /*params*/) {
    if (assistant.completer() != nullptr) assistant.completer()->dismiss();
  });

  router.on<Prompt>([&](const PositionParams& params, Reply<Prompt> given) {
    const OpenDocument& document = documents.at(params.uri);
    assistant.follow_settings_files();
    assistant.wake();
    if (assistant.completer() == nullptr) {
      assistant.retry_if_stuck();
      return std::move(given).fail(ErrorCode::request_failed,
                                   assistant.model_error().value_or("the model is still loading; try again shortly"));
    }
    const auto send = [reply = shared(std::move(given))](const completion::PromptAnswer& answer) {
      if (!answer.report) return std::move(*reply).fail(ErrorCode::request_failed, answer.error);
      std::move(*reply).send({*answer.report});
    };
    assistant.completer()->describe_prompt({document.path, document.buffer.offset_at(params.position)},
                                           support::on_thread<completion::PromptAnswer>(assistant.loop(), send));
  });
}
}  // namespace lsp
