// The process's one model: finds it, loads it and frees it, all away from the event loop.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>
#include <vector>

#include "engine/engine.h"
#include "lsp/post.h"
#include "lsp/settings/settings.h"

namespace lsp {
// With neither an engine nor an error, the model is loading.
struct ModelState {
  std::shared_ptr<engine::Engine> engine;
  std::optional<std::string> error;  // Cause and mend.
  std::filesystem::path file;        // Empty until the model has been found.
  double share_loaded = 0;
};

// Belongs to the event loop's thread. The loop runs no task once the host is gone, but the loader finishes its own.
class ModelHost {
 public:
  using Load = std::function<std::unique_ptr<engine::Engine>(const engine::EngineOptions&,
                                                             const std::function<void(double)>& progress)>;
  using Subscription = std::list<std::function<void()>>::iterator;

  ModelHost(Post loop, Post loader, Load load);
  ModelHost(ModelHost&&) = delete;
  ~ModelHost();

  // Looks for the model that the settings name, and loads it if the engine's options differ from the last ones. After
  // a failure, a change on disk is reason enough.
  void configure(const Settings& settings);

  [[nodiscard]] const ModelState& state() const { return state_; }
  // Whether `configure` has yet to find out if the state must change.
  [[nodiscard]] bool is_looking() const { return looks_under_way_ > 0; }

  // The listener hears of each change of `state` and of `is_looking`. It must let go of an engine that has left.
  [[nodiscard]] Subscription subscribe(std::function<void()> listener);
  void unsubscribe(Subscription subscription) { listeners_.erase(subscription); }

  // Destroys the engine's users on the loader's thread, since that waits for the model.
  void discard(std::shared_ptr<void> user);

 private:
  // The file's size and time, and its folder's time, which tells of a shard or a sidecar that has arrived.
  using DiskStamp = std::tuple<std::uintmax_t, std::filesystem::file_time_type, std::filesystem::file_time_type>;

  struct Found {
    std::optional<engine::EngineOptions> options;
    DiskStamp stamp;
    std::string error;  // If there are no options.
  };

  static Found look(const Settings& settings);
  void on_found(const Found& found);
  void start_loading(const engine::EngineOptions& options);
  void drop_model(ModelState next);
  void tell_listeners();

  Post loop_;
  Post loader_;
  Load load_;
  ModelState state_;
  Found tried_;
  std::size_t looks_under_way_ = 0;
  std::stop_source loading_;
  std::list<std::function<void()>> listeners_;
};
}  // namespace lsp
