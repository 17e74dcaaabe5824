// The process's one model: finds it, loads it and frees it, all away from the event loop.
#include "lsp/model_host.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "lsp/settings/options.h"
#include "support/error.h"

namespace lsp {
namespace {
// Unwinds a load that nobody waits for any more.
struct Abandoned : std::exception {};

std::string explain(const std::exception& error) {
  if (dynamic_cast<const support::Error*>(&error) != nullptr) return error.what();
  return fmt::format("the model could not be loaded ({}); check the file and the free memory with `foretype doctor`",
                     error.what());
}
}  // namespace

ModelHost::ModelHost(Post loop, Post loader, Load load)
    : loop_(std::move(loop)), loader_(std::move(loader)), load_(std::move(load)) {}

ModelHost::~ModelHost() { drop_model({}); }

void ModelHost::configure(const Settings& settings) {
  ++looks_under_way_;
  loader_([this, loop = loop_, settings] { loop([this, found = look(settings)] { on_found(found); }); });
}

ModelHost::Subscription ModelHost::subscribe(std::function<void()> listener) {
  return listeners_.insert(listeners_.end(), std::move(listener));
}

void ModelHost::discard(std::shared_ptr<void> user) {
  if (user) loader_([user = std::move(user)]() mutable { user.reset(); });
}

ModelHost::Found ModelHost::look(const Settings& settings) {
  try {
    const engine::EngineOptions options = engine_options(settings);
    std::error_code ignored;  // Loading says what is wrong with the file.
    return {.options = options,
            .stamp = {std::filesystem::file_size(options.model, ignored),
                      std::filesystem::last_write_time(options.model, ignored),
                      std::filesystem::last_write_time(options.model.parent_path(), ignored)}};
  } catch (const std::exception& error) {
    return {.error = explain(error)};
  }
}

void ModelHost::on_found(const Found& found) {
  --looks_under_way_;
  if (!found.options) {
    tried_ = found;
    return drop_model({.error = found.error});
  }
  if (found.options == tried_.options && (!state_.error || found.stamp == tried_.stamp)) return tell_listeners();

  tried_ = found;
  drop_model({.file = found.options->model});
  start_loading(*found.options);
}

void ModelHost::start_loading(const engine::EngineOptions& options) {
  spdlog::info("loading {}", options.model.string());
  const std::stop_token abandoned = loading_.get_token();
  const auto publish = [this, loop = loop_, abandoned](ModelState next) {
    loop([this, abandoned, next = std::move(next)]() mutable {
      if (abandoned.stop_requested()) return discard(std::move(next.engine));
      state_ = std::move(next);
      tell_listeners();
    });
  };

  loader_([load = load_, options, abandoned, publish] {
    try {
      if (abandoned.stop_requested()) return;
      std::unique_ptr<engine::Engine> engine = load(options, [&](double share) {
        if (abandoned.stop_requested()) throw Abandoned();
        publish({.file = options.model, .share_loaded = share});
      });
      if (!abandoned.stop_requested()) publish({.engine = std::move(engine), .file = options.model});
    } catch (const std::exception& error) {
      publish({.error = explain(error), .file = options.model});
    }
  });
}

// The loader works in order, so the old model has left memory before the next one enters it.
void ModelHost::drop_model(ModelState next) {
  std::exchange(loading_, {}).request_stop();
  std::shared_ptr<engine::Engine> old = std::exchange(state_, std::move(next)).engine;
  tell_listeners();
  discard(std::move(old));
}

void ModelHost::tell_listeners() {
  for (const auto& listener : listeners_) listener();
}
}  // namespace lsp
