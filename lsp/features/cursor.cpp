// `foretype/cursor`: the cursor rests, so the server gets ready for typing there.
#include "lsp/features/features.h"

namespace lsp {
void add_cursor(Router& router, Documents& documents, Assistant& assistant) {
  router.on<CursorRests>([&](const PositionParams& params) {
    // An editor's timer may outlive the document.
    if (const OpenDocument* document = documents.find(params.uri)) {
      assistant.follow_settings_files();
      assistant.rest_at({document->path, document->buffer.offset_at(params.position)});
    }
  });
}
}  // namespace lsp
