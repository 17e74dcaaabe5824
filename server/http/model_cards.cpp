#include "server/http/model_cards.h"

#include <fmt/core.h>

#include "engine/gguf/format.h"
#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "lsp/rpc/json_body.h"
#include "server/http/api_error.h"

namespace server::http {
using support::Json;

namespace {
void remember(std::optional<ModelCards::Card>& card, const host::ModelState& state) {
  if (state.engine) {
    card = {state.file, state.engine->info(), state.engine->tokenizer().size()};
  } else if (card && !state.file.empty() && state.file != card->file) {
    card.reset();
  }
}

Json card_json(std::string_view id, const std::optional<ModelCards::Card>& card, std::time_t created) {
  Json json;
  json["id"] = id;
  json["object"] = "model";
  json["created"] = created;
  json["owned_by"] = "foretype";
  if (!card) return json;
  json["max_model_len"] = card->info.context_tokens;
  Json& own = json["foretype"];
  own["name"] = card->info.name;
  own["architecture"] = card->info.architecture;
  own["back_end"] = card->info.back_end;
  own["vocabulary"] = card->vocabulary;
  own["kv_bytes_per_token"] = card->info.kv_bytes_per_token;
  own["state_bytes"] = card->info.state_bytes;
  return json;
}

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}
}  // namespace

ModelCards::ModelCards(host::ModelHost& host) : host_(host), subscription_(host.subscribe([this] { update(); })) {
  update();
}

void ModelCards::update() {
  remember(completion_, host_.state(host::ModelHost::foreground));
  if (has_own_chat_model()) remember(chat_, host_.chat_state(host::ModelHost::foreground));
}

bool ModelCards::knows(bool for_chat) const {
  return !host_.is_looking() && (for_chat && has_own_chat_model() ? chat_ : completion_).has_value();
}

Response ModelCards::list() const {
  Json json;
  json["object"] = "list";
  Json& data = json["data"] = Json::array();
  if (completion_) data.push_back(card_json(model_id(completion_->file, completion_->info), completion_, created_));
  if (has_own_chat_model()) data.push_back(card_json(chat_model_id, chat_, created_));
  return {.body = lsp::json_body(json)};
}

Response ModelCards::one(const std::string& id) const {
  if (id == chat_model_id) {
    return {.body = lsp::json_body(card_json(id, has_own_chat_model() ? chat_ : completion_, created_))};
  }
  if (completion_ && id == model_id(completion_->file, completion_->info)) {
    return {.body = lsp::json_body(card_json(id, completion_, created_))};
  }
  return error_response(
      ApiError({404, "model_not_found", "model"}, fmt::format("there is no model '{}'", id), "see /v1/models"));
}

std::string model_id(const std::filesystem::path& file, const engine::ModelInfo& info) {
  return info.remote ? info.name : file.stem().string();
}

Response tokenizer_file(const host::ModelState& model) {
  if (model.engine->info().remote) {
    throw ApiError({404, "no_tokenizer"}, "this server passes its work on to another, and has no model file",
                   "call the server that runs the model");
  }
  const engine::Gguf file(model.file);
  std::string keys;
  std::uint64_t count = 0;
  for (const engine::GgufKey& key : file.keys()) {
    if (!key.name.starts_with("general.") && !key.name.starts_with("tokenizer.")) continue;
    if (key.name == "general.alignment") continue;
    append_number<std::uint64_t>(keys, key.name.size());
    keys.append(key.name).append(reinterpret_cast<const char*>(key.value.data()), key.value.size());
    ++count;
  }
  std::string bytes(engine::gguf_magic);
  append_number(bytes, engine::gguf_version);
  append_number<std::uint64_t>(bytes, 0);  // Tensors.
  append_number(bytes, count);
  bytes += keys;
  bytes.resize(engine::round_up(bytes.size(), engine::gguf_default_alignment));
  return {.body = std::move(bytes), .content_type = "application/octet-stream"};
}
}  // namespace server::http
