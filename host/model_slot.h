// One model in memory: loads it and frees it away from the event loop, and only when its options call for that.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>

#include "engine/engine.h"
#include "host/load_engine.h"
#include "support/post.h"

namespace host {
class JobList;

// With neither an engine nor an error, the model is loading, unless it is idle.
struct ModelState {
  std::shared_ptr<engine::Engine> engine;
  std::optional<std::string> error;  // Cause and hint.
  support::ErrorKind error_kind = support::ErrorKind::other;
  std::filesystem::path file;  // Empty until the model has been found.
  double share_loaded = 0;
  bool lacked_memory = false;           // That is the error.
  bool idle = false;                    // Freed for lack of use. The next use loads it again.
  bool is_replaced = false;             // Its file has changed, so it is being loaded again.
  bool paused = false;                  // Freed until the user resumes. `error` says so.
  std::shared_ptr<const JobList> jobs;  // The engine's.
};

// What a look at the settings and the disk gave.
struct FoundModel {
  // Reads the disk, so it runs on the loader's thread. What `options` throws becomes the error.
  [[nodiscard]] static FoundModel look(const std::function<engine::EngineOptions()>& options);

  std::optional<engine::EngineOptions> options;
  // The file's size and time, and its folder's time, which tells of a shard or a sidecar that has arrived.
  std::tuple<std::uintmax_t, std::filesystem::file_time_type, std::filesystem::file_time_type> stamp;
  std::size_t available_bytes = 0;  // Of main memory.
  std::string error;                // If there are no options.
  support::ErrorKind error_kind = support::ErrorKind::other;
};

// Belongs to the event loop's thread. The loop runs no task once the slot is gone, but the loader finishes its own.
class ModelSlot {
 public:
  // `on_change` hears of each change of `state`. It must let go of an engine that has left.
  ModelSlot(support::Post loop, support::Post loader, LoadEngine load, std::function<void()> on_change);
  ModelSlot(ModelSlot&&) = delete;

  // Loads the model, unless the one that is here or on its way will do. After a failure, a change on disk is reason
  // enough to try again, and so is more memory where that was lacking.
  void hold(const FoundModel& found);
  // The weights are mapped, so a file that is written over would give nonsense. It costs two system calls.
  void reload_if_replaced();
  // Frees the model, and shows `reason` until the next `hold`.
  void clear(ModelState reason = {});

  [[nodiscard]] const ModelState& state() const { return state_; }

 private:
  [[nodiscard]] bool will_do() const;
  void start_loading(bool is_replaced = false);
  void drop_model(ModelState next);
  void discard(std::shared_ptr<engine::Engine> engine);

  support::Post loop_;
  support::Post loader_;
  LoadEngine load_;
  std::function<void()> on_change_;
  ModelState state_;
  FoundModel wanted_;
  FoundModel tried_;
  std::stop_source loading_;
};
}  // namespace host
