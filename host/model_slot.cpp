#include "host/model_slot.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <utility>

#include "host/job_list.h"
#include "support/error.h"
#include "support/os/hardware.h"

namespace host {
namespace {
// Unwinds a load that nobody waits for any more.
struct Abandoned : std::exception {};

// The free memory never stands still, and each try takes a moment.
constexpr std::size_t bytes_worth_a_retry = std::size_t{64} << 20;

std::string explain(const std::exception& error) {
  if (dynamic_cast<const support::Error*>(&error) != nullptr) return error.what();
  return fmt::format("the model could not be loaded ({}); check the file and the free memory with `foretype doctor`",
                     error.what());
}
}  // namespace

FoundModel FoundModel::look(const std::function<engine::EngineOptions()>& options) {
  try {
    FoundModel found{.options = options()};
    if (found.options->remote) {
      // Nothing tells of a server's return, so its stamp is the time.
      using RetryInterval = std::chrono::duration<std::int64_t, std::ratio<2>>;
      std::get<1>(found.stamp) = std::chrono::floor<RetryInterval>(std::filesystem::file_time_type::clock::now());
      return found;
    }
    const std::filesystem::path& file = found.options->model;
    std::error_code ignored;  // Loading says what is wrong with the file.
    found.stamp = {std::filesystem::file_size(file, ignored), std::filesystem::last_write_time(file, ignored),
                   std::filesystem::last_write_time(file.parent_path(), ignored)};
    found.available_bytes = support::memory().available_bytes;
    return found;
  } catch (const std::exception& error) {
    return {.error = explain(error), .error_kind = support::kind_of(error)};
  }
}

ModelSlot::ModelSlot(support::Post loop, support::Post loader, LoadEngine load, std::function<void()> on_change)
    : loop_(std::move(loop)), loader_(std::move(loader)), load_(std::move(load)), on_change_(std::move(on_change)) {}

void ModelSlot::hold(const FoundModel& found) {
  wanted_ = found;
  if (!found.options) {
    tried_ = found;
    return drop_model({.error = found.error, .error_kind = found.error_kind});
  }
  if (!will_do()) start_loading();
}

void ModelSlot::reload_if_replaced() {
  if (!state_.engine || !wanted_.options || tried_.options->remote) return;
  std::error_code gone;  // Then the mapping is still good.
  const std::uintmax_t bytes = std::filesystem::file_size(tried_.options->model, gone);
  const std::filesystem::file_time_type written = std::filesystem::last_write_time(tried_.options->model, gone);
  if (gone || (bytes == std::get<0>(tried_.stamp) && written == std::get<1>(tried_.stamp))) return;
  wanted_.stamp = {bytes, written, std::get<2>(wanted_.stamp)};
  start_loading(true);
}

void ModelSlot::clear(ModelState reason) {
  wanted_ = tried_ = {};
  drop_model(std::move(reason));
}

bool ModelSlot::will_do() const {
  if (!tried_.options) return false;
  if (state_.lacked_memory && wanted_.available_bytes > tried_.available_bytes + bytes_worth_a_retry) return false;
  if (state_.error) return wanted_.options == tried_.options && wanted_.stamp == tried_.stamp;

  // Only a GPU sets room aside for the context. Where a model runs shows once it has loaded, and it is judged again.
  engine::EngineOptions wanted = *wanted_.options;
  const engine::ModelInfo* info = state_.engine ? &state_.engine->info() : nullptr;
  const bool on_cpu = info != nullptr && info->back_end.starts_with("cpu");
  const std::optional<std::size_t> tokens = wanted.device.context_tokens;
  if (info == nullptr || on_cpu || (tokens && *tokens <= info->context_tokens)) {
    wanted.device.context_tokens = tried_.options->device.context_tokens;
  }
  if (on_cpu && !info->gpu_unused && wanted.device.kind == engine::DeviceOptions::Kind::cpu) {
    wanted.device = tried_.options->device;
  }
  return wanted == tried_.options;
}

void ModelSlot::start_loading(bool is_replaced) {
  tried_ = wanted_;
  const engine::EngineOptions options = *tried_.options;
  drop_model({.file = options.model, .is_replaced = is_replaced});

  spdlog::info("loading {}", options.model.string());
  const std::stop_token abandoned = loading_.get_token();
  const auto publish = [this, loop = loop_, abandoned](ModelState next) {
    loop([this, abandoned, next = std::move(next)]() mutable {
      if (abandoned.stop_requested()) return discard(std::move(next.engine));
      state_ = std::move(next);
      will_do() ? on_change_() : start_loading();
    });
  };

  loader_([load = load_, options, abandoned, publish] {
    try {
      if (abandoned.stop_requested()) return;
      std::unique_ptr<engine::Engine> engine = load(options, [&](double share) {
        if (abandoned.stop_requested()) throw Abandoned();
        publish({.file = options.model, .share_loaded = share});
      });
      if (abandoned.stop_requested()) return;
      const auto jobs = std::make_shared<JobList>();
      publish({.engine = with_job_list(std::move(engine), jobs), .file = options.model, .jobs = jobs});
    } catch (const engine::TooLittleMemory& error) {
      publish({.error = error.what(), .file = options.model, .lacked_memory = true});
    } catch (const std::exception& error) {
      publish({.error = explain(error), .file = options.model});
    }
  });
}

// The loader works in order, so the old model has left memory before the next one enters it.
void ModelSlot::drop_model(ModelState next) {
  std::exchange(loading_, {}).request_stop();
  std::shared_ptr<engine::Engine> old = std::exchange(state_, std::move(next)).engine;
  on_change_();
  discard(std::move(old));
}

void ModelSlot::discard(std::shared_ptr<engine::Engine> engine) {
  if (engine) loader_([engine = std::move(engine)]() mutable { engine.reset(); });
}
}  // namespace host
