// What clients may learn of the models. It is remembered, since clients poll and must not keep a model awake.
#pragma once

#include <cstddef>
#include <ctime>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "host/model_host.h"
#include "server/http/message.h"

namespace server::http {
// Stands for whatever model `chat.model` names.
inline constexpr std::string_view chat_model_id = "chat";

// Belongs to the event loop's thread.
class ModelCards {
 public:
  explicit ModelCards(host::ModelHost& host);
  ModelCards(ModelCards&&) = delete;
  ~ModelCards() { host_.unsubscribe(subscription_); }

  [[nodiscard]] bool has_own_chat_model() const {
    return &host_.chat_state(host::ModelHost::foreground) != &host_.state(host::ModelHost::foreground);
  }
  // Whether that model has been loaded, now or earlier.
  [[nodiscard]] bool knows(bool for_chat) const;
  [[nodiscard]] Response list() const;
  [[nodiscard]] Response one(const std::string& id) const;

  struct Card {
    std::filesystem::path file;
    engine::ModelInfo info;
    std::size_t vocabulary = 0;
  };

 private:
  void update();

  host::ModelHost& host_;
  host::ModelHost::Subscription subscription_;
  std::time_t created_ = std::time(nullptr);
  std::optional<Card> completion_;
  std::optional<Card> chat_;
};

[[nodiscard]] std::string model_id(const std::filesystem::path& file, const engine::ModelInfo& info);
// The GGUF file without its weights and shapes, from which an engine::Tokenizer can be made. Throws support::Error.
[[nodiscard]] Response tokenizer_file(const host::ModelState& model);
}  // namespace server::http
