// `foretype/status`: what the server is doing, and what the last job cost.
#include "lsp/features/features.h"

namespace lsp {
void add_status(Router& router, Assistant& assistant) {
  router.on<Status>([&](const Nothing& /*params*/, Reply<Status> reply) {
    assistant.follow_settings_files();
    assistant.retry_if_stuck();
    assistant.report_status(
        [reply = shared(std::move(reply))](const Status::Result& status) { std::move(*reply).send(status); });
  });
}
}  // namespace lsp
