// Reads the parameters of what the editor sends.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "lsp/protocol/methods.h"
#include "lsp/rpc_error.h"

namespace lsp {
namespace {
// A place in the parameters that knows its own name, for errors. A member that is missing reads as null.
class Field {
 public:
  explicit Field(const nlohmann::json& value, std::string name = "params") : value_(&value), name_(std::move(name)) {}

  [[nodiscard]] Field operator[](const char* member) const {
    static const nlohmann::json null;
    const auto found = value_->find(member);
    return Field(found == value_->end() ? null : *found, name_ + "." + member);
  }

  [[nodiscard]] const nlohmann::json& json() const { return *value_; }
  [[nodiscard]] bool is_given() const { return !value_->is_null(); }
  [[nodiscard]] bool is_true() const { return *value_ == true; }

  [[nodiscard]] std::string text() const {
    require(value_->is_string(), "a string");
    return value_->get<std::string>();
  }

  [[nodiscard]] std::size_t count() const {
    require(value_->is_number_unsigned(), "a whole number that is not negative");
    return value_->get<std::size_t>();
  }

  [[nodiscard]] std::vector<Field> elements() const {
    require(value_->is_array(), "an array");
    std::vector<Field> fields;
    for (const nlohmann::json& element : *value_) fields.emplace_back(element, name_ + "[]");
    return fields;
  }

  void require(bool holds, const char* expected) const {
    if (holds) return;
    throw RpcError(ErrorCode::invalid_params, name_ + (is_given() ? " has a wrong value" : " is missing"),
                   std::string("send ") + expected);
  }

 private:
  const nlohmann::json* value_;
  std::string name_;
};

Position position_of(const Field& position) { return {position["line"].count(), position["character"].count()}; }

std::vector<std::string> uris_of(const Field& list) {
  std::vector<std::string> uris;
  for (const Field& element : list.elements()) uris.push_back(element["uri"].text());
  return uris;
}

PositionEncoding preferred_encoding(const Field& encodings) {
  for (const nlohmann::json& name : encodings.json()) {
    if (name == "utf-16") break;
    if (name == "utf-8") return PositionEncoding::utf8;
  }
  return PositionEncoding::utf16;
}

}  // namespace

void from_json(const nlohmann::json& /*json*/, Nothing& /*params*/) {}

void from_json(const nlohmann::json& json, Initialize::Params& params) {
  const Field root(json);
  root.require(json.is_object(), "an object");
  if (root["processId"].json().is_number_integer()) params.process_id = root["processId"].json().get<std::int64_t>();

  const Field capabilities = root["capabilities"];
  params.capabilities = {
      .encoding = preferred_encoding(capabilities["general"]["positionEncodings"]),
      .shows_progress = capabilities["window"]["workDoneProgress"].is_true(),
      .registers_watchers = capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"].is_true(),
  };

  if (root["workspaceFolders"].is_given()) params.folder_uris = uris_of(root["workspaceFolders"]);
  if (params.folder_uris.empty() && root["rootUri"].is_given()) params.folder_uris = {root["rootUri"].text()};
  if (root["rootPath"].is_given()) params.root_path = root["rootPath"].text();
  params.settings = read_json(root["initializationOptions"].json());
}

void from_json(const nlohmann::json& json, DocumentParams& params) {
  params.uri = Field(json)["textDocument"]["uri"].text();
}

void from_json(const nlohmann::json& json, DidOpen::Params& params) {
  const Field document = Field(json)["textDocument"];
  params.uri = document["uri"].text();
  if (document["languageId"].is_given()) params.language_id = document["languageId"].text();
  params.text = document["text"].text();
}

void from_json(const nlohmann::json& json, DidChange::Params& params) {
  const Field root(json);
  params.uri = root["textDocument"]["uri"].text();
  for (const Field& field : root["contentChanges"].elements()) {
    ContentChange& change = params.changes.emplace_back();
    change.text = field["text"].text();
    if (const Field range = field["range"]; range.is_given()) {
      change.range = {position_of(range["start"]), position_of(range["end"])};
    }
  }
}

void from_json(const nlohmann::json& json, DidChangeConfiguration::Params& params) {
  params.settings = read_json(Field(json)["settings"].json());
}

void from_json(const nlohmann::json& json, DidChangeWorkspaceFolders::Params& params) {
  const Field event = Field(json)["event"];
  params.added_uris = uris_of(event["added"]);
  params.removed_uris = uris_of(event["removed"]);
}

void from_json(const nlohmann::json& json, DidChangeWatchedFiles::Params& params) {
  params.uris = uris_of(Field(json)["changes"]);
}

void from_json(const nlohmann::json& json, InlineCompletion::Params& params) {
  constexpr int automatic_trigger = 2;
  const Field root(json);
  params.uri = root["textDocument"]["uri"].text();
  params.position = position_of(root["position"]);
  params.invoked = root["context"]["triggerKind"].json() != automatic_trigger;
}
}  // namespace lsp
