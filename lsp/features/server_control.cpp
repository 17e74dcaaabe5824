// Pausing, resuming and restarting, which concern every editor on this server.
#include "lsp/features/features.h"

namespace lsp {
void add_server_control(Router& router, host::ModelHost& host, const std::function<void()>& restart) {
  router.on<Pause>([&](const Nothing& /*params*/, Reply<Pause> reply) {
    host.pause();
    std::move(reply).send({});
  });

  router.on<Resume>([&](const Nothing& /*params*/, Reply<Resume> reply) {
    host.resume();
    std::move(reply).send({});
  });

  router.on<Restart>([&](const Nothing& /*params*/) { restart(); });
}
}  // namespace lsp
