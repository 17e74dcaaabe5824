// Copies the process's log to a listener, so that each editor's own log shows what the shared server has to say.
#pragma once

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <functional>
#include <mutex>
#include <string>

namespace server {
class LogRelay final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  // Call it before a second thread can log.
  [[nodiscard]] static std::shared_ptr<LogRelay> install() {
    auto relay = std::make_shared<LogRelay>();
    relay->set_pattern("%T %l: %v");
    spdlog::default_logger()->sinks().push_back(relay);
    return relay;
  }

  // It gets whole lines, on any thread, and must not log. An empty one takes the place of the last.
  void set_listener(std::function<void(std::string line)> listener) {
    const std::scoped_lock lock(mutex_);
    listener_ = std::move(listener);
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    if (listener_) listener_({line.data(), line.size()});
  }
  void flush_() override {}

  std::function<void(std::string)> listener_;
};
}  // namespace server
