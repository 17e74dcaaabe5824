// Follows the editor's documents as they open, change, are saved and close.
#include "lsp/chat/jobs.h"
#include "lsp/features/features.h"
#include "settings/settings.h"

namespace lsp {
void add_text_sync(Router& router, Window& window, Assistant& assistant, ChatJobs& jobs) {
  router.on<DidOpen>([&](const DidOpen::Params& params) {
    OpenDocument& document =
        window.documents.open(params.uri, params.language_id, {params.text, window.capabilities.encoding});
    document.version = params.version;
    router.supersede(document.path);
    assistant.workspace().open(document.snapshot());
  });

  router.on<DidChange>([&](const DidChange::Params& params) {
    OpenDocument& document = window.documents.at(params.uri);
    // A suggestion's offsets hold only for the text that it was asked about.
    router.supersede(document.path);
    document.change(params);
    assistant.workspace().change(document.path, document.snapshot().text);
  });

  router.on<DidSave>([&](const DocumentParams& params) {
    const OpenDocument* document = window.documents.find(params.uri);
    if (document == nullptr) return;
    if (settings::is_settings_file(document->path)) assistant.configure();
    assistant.workspace().files_changed({document->path});
  });

  router.on<DidClose>([&](const DocumentParams& params) {
    const OpenDocument* document = window.documents.find(params.uri);
    if (document == nullptr) return;
    router.supersede(document->path);
    jobs.document_closed(document->path);
    assistant.workspace().close(document->path);
    window.documents.close(params.uri);
  });
}
}  // namespace lsp
