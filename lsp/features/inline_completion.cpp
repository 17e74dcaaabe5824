// Ghost text.
#include "lsp/features/features.h"

namespace lsp {
namespace {
void send_answer(Reply<InlineCompletion> reply, const TextBuffer& buffer, const completion::Answer& answer) {
  const auto& [text, begin, end] = answer.suggestion;
  if (answer.kind == completion::Answer::Kind::failed) {
    return std::move(reply).fail(ErrorCode::request_failed, answer.error);
  }
  if (answer.kind == completion::Answer::Kind::cancelled || text.empty()) return std::move(reply).send({});
  std::move(reply).send({{{text, {buffer.position_at(begin), buffer.position_at(end)}}}});
}
}  // namespace

void add_inline_completion(Router& router, Documents& documents, Assistant& assistant, PendingSuggestion& pending) {
  router.on<InlineCompletion>([&](const InlineCompletion::Params& params, Reply<InlineCompletion> reply) {
    const OpenDocument& document = documents.at(params.uri);
    if (assistant.completer() == nullptr) {
      assistant.retry_if_stuck();
      // Whoever asks outright is told why not. An error for each key would be noise.
      if (const auto& error = assistant.model_error(); error && params.invoked) {
        return std::move(reply).fail(ErrorCode::request_failed, *error);
      }
      return std::move(reply).send({});
    }

    const std::stop_token answered = reply.stop_token();
    pending.begin(document.path, std::move(reply));
    const completion::Cursor cursor{document.path, document.buffer.offset_at(params.position)};
    // A request that has not been answered is still the pending one, and its document is open and unchanged.
    assistant.suggest(cursor, answered, [&pending, &document, answered](const completion::Answer& answer) {
      if (!answered.stop_requested()) send_answer(pending.take(), document.buffer, answer);
    });
  });
}
}  // namespace lsp
