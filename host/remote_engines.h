// The remote engines of a process. Each serves only the clients whose own settings name it.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "host/model_slot.h"
#include "settings/settings.h"

namespace host {
// Belongs to the event loop's thread. Clients that agree on URL, key and model share one connection.
class RemoteEngines {
 public:
  // `on_change` is as for a ModelSlot.
  RemoteEngines(support::Post loop, support::Post loader, LoadEngine load, std::function<void()> on_change);

  // Says whether the client's engines are now others. Call `connect` or `disconnect` afterwards.
  bool route(const void* client, const settings::Settings& settings);
  void forget(const void* client) { routes_.erase(client); }
  // An engine that is only for chat is connected from now on, until `disconnect`.
  void need_chat(const void* client);

  // Connects to the engines that are needed, tries again those that failed, and drops the rest.
  void connect();
  // Drops them all, and shows `reason` in their place.
  void disconnect(const ModelState& reason);

  // Null where the client uses a model on this machine.
  [[nodiscard]] const ModelState* completion_of(const void* client) const;
  [[nodiscard]] const ModelState* chat_of(const void* client) const;
  // The URL that the client's code is sent to, or both.
  [[nodiscard]] std::optional<std::string> urls_of(const void* client) const;

  // Those that are connected, connecting or have failed.
  [[nodiscard]] std::vector<const ModelState*> held() const;
  [[nodiscard]] bool any_is_connected() const;
  // Whether there are clients, and none of them needs a model on this machine.
  [[nodiscard]] bool serve_every_client() const;

 private:
  struct Remote {
    Remote(engine::EngineOptions wanted, const RemoteEngines& owner)
        : options(std::move(wanted)), slot(owner.loop_, owner.loader_, owner.load_, owner.on_change_) {}

    engine::EngineOptions options;
    ModelSlot slot;
    bool is_held = false;
  };
  struct Route {
    Remote* completion = nullptr;
    Remote* chat = nullptr;
    bool needs_chat = false;
  };

  [[nodiscard]] Remote* remote_with(const engine::EngineOptions& options);
  [[nodiscard]] Route route_of(const void* client) const;

  support::Post loop_;
  support::Post loader_;
  LoadEngine load_;
  std::function<void()> on_change_;
  std::list<Remote> remotes_;  // An unused one stays, empty, because the loader may still report to its slot.
  std::map<const void*, Route> routes_;
};
}  // namespace host
