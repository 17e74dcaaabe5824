// The server's side of lending a model to a command: it runs the jobs that the command builds.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <stop_token>

#include "host/model_host.h"

namespace server {
// Belongs to the event loop's thread.
class EngineProxy {
 public:
  // Answers the "borrow" note once the model is loaded, or is known not to suit.
  EngineProxy(host::ModelHost& host, const support::Post& loop, std::function<void(const nlohmann::json&)> send,
              const nlohmann::json& wish);
  EngineProxy(EngineProxy&&) = delete;
  ~EngineProxy();

  void receive(const nlohmann::json& note);

 private:
  [[nodiscard]] const host::ModelState& model() const {
    return for_chat_ ? host_.chat_state(host::ModelHost::local) : host_.state(host::ModelHost::local);
  }
  void consider();
  [[nodiscard]] std::optional<std::string> objection() const;
  void follow_model();
  void run(const nlohmann::json& note);
  void fail(std::uint64_t id);

  host::ModelHost& host_;
  std::function<void(const nlohmann::json&)> send_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  support::Post loop_;  // Drops what comes up once the proxy has ended.
  host::ModelHost::Subscription subscription_;

  bool for_chat_;
  settings::LoadedSettings settings_;  // The command's.
  std::optional<std::filesystem::path> named_model_;
  bool is_decided_ = false;
  std::shared_ptr<void> use_;
  engine::Engine* engine_ = nullptr;  // While it is lent and in the host.
  std::map<std::uint64_t, std::stop_source> jobs_;
};
}  // namespace server
