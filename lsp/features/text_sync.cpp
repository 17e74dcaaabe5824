// Follows the editor's documents as they open, change, are saved and close.
#include "lsp/chat/jobs.h"
#include "lsp/features/features.h"
#include "settings/settings.h"

namespace lsp {
void add_text_sync(Router& router, Workspace& workspace, Assistant& assistant, PendingSuggestion& pending,
                   ChatJobs& jobs) {
  router.on<DidOpen>([&](const DidOpen::Params& params) {
    OpenDocument& document =
        workspace.documents.open(params.uri, params.language_id, {params.text, workspace.capabilities.encoding});
    document.version = params.version;
    pending.supersede_in(document.path);
    if (auto* completer = assistant.completer()) completer->open(document.snapshot());
  });

  router.on<DidChange>([&](const DidChange::Params& params) {
    OpenDocument& document = workspace.documents.at(params.uri);
    pending.supersede_in(document.path);
    document.change(params);
    if (auto* completer = assistant.completer()) completer->change(document.path, document.snapshot().text);
  });

  router.on<DidSave>([&](const DocumentParams& params) {
    const OpenDocument* document = workspace.documents.find(params.uri);
    if (document == nullptr) return;
    if (settings::is_settings_file(document->path)) assistant.configure();
    if (auto* completer = assistant.completer()) completer->save(document->path);
  });

  router.on<DidClose>([&](const DocumentParams& params) {
    const OpenDocument* document = workspace.documents.find(params.uri);
    if (document == nullptr) return;
    pending.supersede_in(document->path);
    jobs.document_closed(document->path);
    if (auto* completer = assistant.completer()) completer->close(document->path);
    workspace.documents.close(params.uri);
  });
}
}  // namespace lsp
