#include "server/daemon/pending_requests.h"

#include <algorithm>

#include "lsp/protocol/methods.h"

namespace server {
namespace {
bool has_id(const nlohmann::json& message) {
  const auto id = message.find("id");
  return id != message.end() && (id->is_string() || id->is_number());
}
}  // namespace

bool is_request(const nlohmann::json& message) {
  return has_id(message) && message.contains("method") && message["method"].is_string();
}

// Each server numbers its questions from 1, so of two replies with one id the first is for the older.
bool PendingRequests::from_editor(const nlohmann::json& message) {
  if (is_request(message)) {
    open_.requests.push_back({{"id", message["id"]}, {"method", message["method"]}});
  } else if (has_id(message)) {
    if (old_questions_.extract(message["id"])) return false;
    questions_.extract(message["id"]);
  }
  return true;
}

bool PendingRequests::from_server(const nlohmann::json& message) {
  if (is_request(message)) {
    if (message["method"] == lsp::RegisterWatchers::method && std::exchange(has_watchers_, true)) return false;
    questions_.insert(message["id"]);
  } else if (has_id(message)) {
    const auto answered =
        std::ranges::find_if(open_.requests, [&](const auto& request) { return request["id"] == message["id"]; });
    if (answered != open_.requests.end()) open_.requests.erase(answered);
  } else if (message.value("method", "") == lsp::ReportProgress::method) {
    const nlohmann::json& params = message["params"];
    const std::string kind = params["value"].value("kind", "");
    if (kind == "begin") open_.progress_tokens.insert(params["token"]);
    if (kind == "end") open_.progress_tokens.erase(params["token"]);
  }
  return true;
}

PendingRequests::Leftovers PendingRequests::settle() {
  old_questions_.merge(questions_);
  return std::exchange(open_, {});
}
}  // namespace server
