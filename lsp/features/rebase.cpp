// `foretype/rebase`: keeps the hunks of a review in step with what the user types meanwhile.
#include "completion/refactor/edits.h"
#include "lsp/features/features.h"
#include "lsp/protocol/chat_methods.h"

namespace lsp {
namespace {
std::vector<support::Edit> hunks_in(const TextBuffer& base, const std::vector<TextEdit>& edits) {
  std::vector<support::Edit> hunks;
  for (const TextEdit& edit : edits) {
    const auto [begin, end] = base.offsets_of(edit.range);
    if (!hunks.empty() && begin < hunks.back().end)
      throw RpcError(ErrorCode::invalid_params, "params.edits has a wrong value",
                     "send edits that ascend and do not overlap");
    hunks.push_back({begin, end, std::string(TextBuffer(edit.text, PositionEncoding::utf8).text())});
  }
  return hunks;
}
}  // namespace

void add_rebase(Router& router, Window& window) {
  router.on<Rebase>([&](const Rebase::Params& params, Reply<Rebase> reply) {
    using enum completion::RebasedEdit::State;
    const OpenDocument& document = window.documents.at(params.uri);
    const TextBuffer base(params.base_text, window.capabilities.encoding);
    Rebase::Result result{document.version};
    for (const auto& [state, edit] :
         completion::rebase(base.text(), hunks_in(base, params.edits), document.buffer.text())) {
      if (state == open) {
        result.edits.emplace_back(document.buffer.edit_at(edit.begin, edit.end, edit.text));
      } else {
        result.edits.emplace_back(state == applied ? "applied" : "conflict");
      }
    }
    std::move(reply).send(result);
  });
}
}  // namespace lsp
