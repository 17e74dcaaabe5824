#include "server/daemon/replay_state.h"

#include "support/error.h"

namespace server {
namespace {
nlohmann::json notification(std::string_view method, nlohmann::json params) {
  return {{"method", method}, {"params", std::move(params)}};
}
}  // namespace

void ReplayState::note(const nlohmann::json& message) {
  static const nlohmann::json none;
  const auto method = message.find("method");
  if (method == message.end() || !method->is_string() || is_shut_down_) return;
  const auto& name = method->get_ref<const std::string&>();
  const nlohmann::json& params = message.contains("params") ? message["params"] : none;
  const bool is_request = !message.value("id", none).is_null();
  try {
    if (!editor_) {
      if (name != lsp::Initialize::method || !is_request) return;
      editor_ = params.get<lsp::Initialize::Params>();
      initialize_params_ = params;
    } else if (is_request) {
      is_shut_down_ = name == lsp::Shutdown::method;
    } else if (name == lsp::Initialized::method) {
      is_initialized_ = true;
    } else if (name == lsp::DidChangeConfiguration::method || name == lsp::DidChangeWorkspaceFolders::method) {
      // A change leaves no trace of an earlier one that was the same.
      std::erase(changes_, message);
      changes_.push_back(message);
    } else {
      note_document(name, params);
    }
  } catch (const support::Error&) {
    return;  // The server says what is wrong.
  }
}

void ReplayState::note_document(const std::string& method, const nlohmann::json& params) {
  if (method == lsp::DidOpen::method) {
    const auto opened = params.get<lsp::DidOpen::Params>();
    documents_.open(opened.uri, opened.language_id, {opened.text, editor_->capabilities.encoding}).version =
        opened.version;
  } else if (method == lsp::DidChange::method) {
    const auto changed = params.get<lsp::DidChange::Params>();
    documents_.at(changed.uri).change(changed);
  } else if (method == lsp::DidClose::method) {
    documents_.close(params.get<lsp::DidClose::Params>().uri);
  }
}

// The server gathers the changes and applies them at `initialized`, so it loads no model that was since given up.
std::vector<nlohmann::json> ReplayState::replay(const nlohmann::json& id) const {
  if (!editor_) return {};
  std::vector<nlohmann::json> messages{notification(lsp::Initialize::method, initialize_params_)};
  messages.front()["id"] = id;
  messages.insert(messages.end(), changes_.begin(), changes_.end());
  if (is_initialized_) messages.push_back(notification(lsp::Initialized::method, nlohmann::json::object()));
  for (const lsp::OpenDocument* document : documents_.in_order()) {
    nlohmann::json item{
        {"uri", document->uri}, {"languageId", document->language}, {"text", document->buffer.editor_text()}};
    if (document->version) item["version"] = *document->version;
    messages.push_back(notification(lsp::DidOpen::method, {{"textDocument", std::move(item)}}));
  }
  return messages;
}
}  // namespace server
