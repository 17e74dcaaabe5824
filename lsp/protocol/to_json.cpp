// Writes the results and parameters that the server sends.
#include <array>
#include <nlohmann/json.hpp>

#include "lsp/protocol/methods.h"
#include "lsp/protocol/stats_json.h"

namespace lsp {
namespace {
using Json = nlohmann::json;

Json json_of(const Position& position) { return {{"line", position.line}, {"character", position.character}}; }
}  // namespace

void to_json(Json& json, const Nothing& /*result*/) { json = nullptr; }

void to_json(Json& json, const Initialize::Result& result) {
  constexpr int incremental_sync = 2;
  Json& capabilities = json["capabilities"];
  capabilities["positionEncoding"] = result.encoding == PositionEncoding::utf8 ? "utf-8" : "utf-16";
  capabilities["textDocumentSync"] = {{"openClose", true}, {"change", incremental_sync}, {"save", true}};
  capabilities["inlineCompletionProvider"] = true;
  capabilities["workspace"]["workspaceFolders"] = {{"supported", true}, {"changeNotifications", true}};
  json["serverInfo"] = {{"name", "foretype"}, {"version", FORETYPE_VERSION}};
}

void to_json(Json& json, const InlineCompletion::Result& result) {
  json["items"] = Json::array();
  for (const auto& [text, range] : result.items) {
    json["items"].push_back(
        {{"insertText", text}, {"range", {{"start", json_of(range.start)}, {"end", json_of(range.end)}}}});
  }
}

void to_json(Json& json, const Status::Result& result) {
  constexpr std::array states{"loading", "warming", "ready", "error"};
  json = {{"state", states.at(static_cast<std::size_t>(result.state))},
          {"message", result.message},
          {"model", result.model ? Json(*result.model) : Json()},
          {"contextTokens", result.context_tokens},
          {"warmTokens", result.warm_tokens},
          {"last", result.last ? stats_json(*result.last) : Json()}};
}

void to_json(Json& json, const ShowMessage::Params& params) {
  json = {{"type", static_cast<int>(params.type)}, {"message", params.message}};
}

void to_json(Json& json, const RegisterWatchers::Params& params) {
  Json registration{{"id", "foretype-files"}, {"method", DidChangeWatchedFiles::method}};
  for (const std::string& glob : params.globs) {
    registration["registerOptions"]["watchers"].push_back({{"globPattern", glob}});
  }
  json["registrations"].push_back(std::move(registration));
}

void to_json(Json& json, const CreateProgress::Params& params) { json["token"] = params.token; }

void to_json(Json& json, const ReportProgress::Params& params) {
  using enum ReportProgress::Kind;
  json["token"] = params.token;
  Json& value = json["value"];
  value["kind"] = params.kind == begin ? "begin" : params.kind == report ? "report" : "end";
  if (params.kind == end) return;
  if (params.kind == begin) value["title"] = params.activity.title;
  value["message"] = params.activity.message;
  value["percentage"] = params.activity.percentage;
}
}  // namespace lsp
