#include "host/remote_engines.h"

#include <algorithm>
#include <utility>

#include "settings/options.h"

namespace host {
RemoteEngines::RemoteEngines(support::Post loop, support::Post loader, LoadEngine load, std::function<void()> on_change)
    : loop_(std::move(loop)), loader_(std::move(loader)), load_(std::move(load)), on_change_(std::move(on_change)) {}

bool RemoteEngines::route(const void* client, const settings::Settings& settings) {
  Remote* completion = settings.engine_url ? remote_with(settings::engine_options(settings)) : nullptr;
  Remote* chat =
      settings.engine_url || settings.chat_url ? remote_with(settings::chat_engine_options(settings)) : nullptr;
  Route& route = routes_[client];
  const bool differs = route.completion != completion || route.chat != chat;
  route = {completion, chat, route.needs_chat};
  return differs;
}

void RemoteEngines::need_chat(const void* client) {
  if (const auto found = routes_.find(client); found != routes_.end()) found->second.needs_chat = true;
}

void RemoteEngines::connect() {
  for (Remote& remote : remotes_) {
    const bool is_needed = std::ranges::any_of(routes_, [&](const auto& entry) {
      const Route& route = entry.second;
      return route.completion == &remote || (route.needs_chat && route.chat == &remote);
    });
    const bool was_held = std::exchange(remote.is_held, is_needed);
    if (is_needed) {
      remote.slot.hold(FoundModel::look([&] { return remote.options; }));
    } else if (was_held || remote.slot.state().idle || remote.slot.state().paused) {
      remote.slot.clear();
    }
  }
}

void RemoteEngines::disconnect(const ModelState& reason) {
  for (auto& [client, route] : routes_) route.needs_chat = false;
  for (Remote& remote : remotes_) {
    ModelState shown = reason;
    shown.file = remote.options.model;
    remote.is_held = false;
    remote.slot.clear(std::move(shown));
  }
}

const ModelState* RemoteEngines::completion_of(const void* client) const {
  const Remote* remote = route_of(client).completion;
  return remote != nullptr ? &remote->slot.state() : nullptr;
}

const ModelState* RemoteEngines::chat_of(const void* client) const {
  const Remote* remote = route_of(client).chat;
  return remote != nullptr ? &remote->slot.state() : nullptr;
}

std::optional<std::string> RemoteEngines::urls_of(const void* client) const {
  const Route route = route_of(client);
  if (route.chat == nullptr) return std::nullopt;
  const std::string chat = route.chat->options.model.string();
  if (route.completion == nullptr || route.completion->options.model == chat) return chat;
  return route.completion->options.model.string() + " and " + chat;
}

std::vector<const ModelState*> RemoteEngines::held() const {
  std::vector<const ModelState*> states;
  for (const Remote& remote : remotes_) {
    if (remote.is_held) states.push_back(&remote.slot.state());
  }
  return states;
}

bool RemoteEngines::any_is_connected() const {
  return std::ranges::any_of(remotes_, [](const Remote& remote) { return remote.slot.state().engine != nullptr; });
}

bool RemoteEngines::serve_every_client() const {
  return !routes_.empty() &&
         std::ranges::all_of(routes_, [](const auto& entry) { return entry.second.completion != nullptr; });
}

RemoteEngines::Remote* RemoteEngines::remote_with(const engine::EngineOptions& options) {
  const auto known = std::ranges::find(remotes_, options, &Remote::options);
  return known != remotes_.end() ? &*known : &remotes_.emplace_back(options, *this);
}

RemoteEngines::Route RemoteEngines::route_of(const void* client) const {
  const auto found = routes_.find(client);
  return found != routes_.end() ? found->second : Route();
}
}  // namespace host
