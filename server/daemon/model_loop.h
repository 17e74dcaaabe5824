// The threads of a process that holds models: the event loop, and the loader.
#pragma once

#include <functional>
#include <optional>

#include "host/model_host.h"
#include "server/daemon/asio.h"

namespace server {
class ModelLoop {
 public:
  explicit ModelLoop(const host::LoadEngine& load)
      : host_(std::in_place, post_to(context_), post_to(loader_), load), timer_(context_) {}
  // The loader frees the model, which lets the engine finish a file that it is saving.
  ~ModelLoop() {
    host_.reset();
    loader_.join();
  }

  [[nodiscard]] asio::io_context& context() { return context_; }
  [[nodiscard]] host::ModelHost& host() { return *host_; }

  // Until the context is stopped. `on_tick` is called a few times a second.
  void run(const std::function<void()>& on_tick = [] {}) {
    tick(on_tick);
    context_.run();
  }

 private:
  void tick(const std::function<void()>& on_tick) {
    after(timer_, std::chrono::milliseconds(250), [this, &on_tick] {
      host_->free_if_idle();
      on_tick();
      tick(on_tick);
    });
  }

  asio::io_context context_;
  asio::thread_pool loader_{1};
  std::optional<host::ModelHost> host_;
  asio::steady_timer timer_;
};
}  // namespace server
