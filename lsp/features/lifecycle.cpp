// From `initialize` to `exit`, and what may be asked in each phase.
#include "lsp/features/features.h"

namespace lsp {
namespace {
using Phase = Lifecycle::Phase;

void require_allowed(Phase phase, std::string_view method) {
  if (method == Exit::method) return;
  if (phase == Phase::starting && method != Initialize::method) {
    throw RpcError(ErrorCode::server_not_initialized, "the server is not initialized", "send initialize first");
  }
  if (phase == Phase::serving && method == Initialize::method) {
    throw RpcError(ErrorCode::invalid_request, "the server is already initialized", "send initialize only once");
  }
  if (phase == Phase::shut_down) {
    throw RpcError(ErrorCode::invalid_request, "the server has shut down", "send exit, and start another");
  }
}

void describe_window(Window& window, const Initialize::Params& params) {
  window.capabilities = params.capabilities;
  window.editor_settings = params.settings;
  window.add_folders(params.folder_uris);
  if (window.folders.empty() && params.root_path && params.root_path->starts_with('/')) {
    window.folders.emplace_back(*params.root_path);
  }
}
}  // namespace

void add_lifecycle(Router& router, Lifecycle& lifecycle, Window& window, Assistant& assistant, Progress& progress) {
  router.set_gate([&](std::string_view method) { require_allowed(lifecycle.phase, method); });

  router.on<Initialize>([&](const Initialize::Params& params, Reply<Initialize> reply) {
    describe_window(window, params);
    if (params.process_id) lifecycle.watch_editor(*params.process_id);
    lifecycle.phase = Phase::serving;
    const std::string menu = assistant.settings().completion_menu.value();
    const bool has_ghost_text = params.capabilities.shows_ghost_text || params.capabilities.shows_status;
    std::move(reply).send({params.capabilities.encoding, menu == "on" || (menu == "auto" && !has_ghost_text)});
  });

  // Only now may the server make requests of its own.
  router.on<Initialized>([&](const Nothing& /*params*/) {
    if (window.capabilities.shows_progress && !window.capabilities.shows_status) progress.enable();
    // Some editors leave hidden folders out of `**/*`, and HEAD is how a branch switch shows.
    if (window.capabilities.registers_watchers) {
      router.ask<RegisterWatchers>({{"**/*", "**/.git/HEAD"}}, [](bool /*agreed*/) {});
    }
    assistant.configure();
  });

  router.on<Shutdown>([&](const Nothing& /*params*/, Reply<Shutdown> reply) {
    lifecycle.phase = Phase::shut_down;
    router.cancel_all_but(reply);
    assistant.stop();
    std::move(reply).send({});
  });

  router.on<Exit>([&](const Nothing& /*params*/) { lifecycle.exit(); });
}
}  // namespace lsp
