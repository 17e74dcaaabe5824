// `foretype/status`: what the server is doing, and what the last suggestion cost.
#include "lsp/features/features.h"

namespace lsp {
void add_status(Router& router, Assistant& assistant) {
  router.on<Status>([&](const Nothing& /*params*/, Reply<Status> reply) {
    assistant.retry_if_stuck();
    // std::function copies what it holds.
    assistant.report_status([reply = std::make_shared<Reply<Status>>(std::move(reply))](const Status::Result& status) {
      std::move(*reply).send(status);
    });
  });
}
}  // namespace lsp
