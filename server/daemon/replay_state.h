// The front's record of all that its editor has told the server, from which a new server learns the same.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "lsp/documents/documents.h"
#include "lsp/protocol/methods.h"

namespace server {
class ReplayState {
 public:
  // Takes any message. What the server would refuse, it passes over.
  void note(const nlohmann::json& message);

  // The messages that bring a new server up to date. The first is `initialize`, with this id.
  [[nodiscard]] std::vector<nlohmann::json> replay(const nlohmann::json& id) const;

  // Nothing before `initialize`.
  [[nodiscard]] const std::optional<lsp::Initialize::Params>& editor() const { return editor_; }
  [[nodiscard]] bool is_shut_down() const { return is_shut_down_; }

 private:
  void note_document(const std::string& method, const nlohmann::json& params);

  std::optional<lsp::Initialize::Params> editor_;
  nlohmann::json initialize_params_;
  bool is_initialized_ = false;
  bool is_shut_down_ = false;
  std::vector<nlohmann::json> changes_;  // Of settings and folders.
  lsp::Documents documents_;
};
}  // namespace server
