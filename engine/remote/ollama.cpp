#include "engine/remote/ollama.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/remote/model_choice.h"
#include "engine/tokenizer/split.h"
#include "support/text/ascii.h"
#include "support/text/printable.h"

namespace engine::remote {
using support::field;
using support::field_or;
using support::Json;

namespace {
// Ollama's default with less than 24 GB of VRAM, which holds too little code for a refactor or a question.
constexpr std::size_t ollama_small_context = 4096;
constexpr std::size_t ollama_raised_context = 16384;
constexpr Seconds time_between_looks{2};

Json show(const Inquiry& inquiry, const std::string& model, bool with_tokens = false) {
  return Json::parse(inquiry.ask("/api/show", Json{{"model", model}, {"verbose", with_tokens}}.dump()).value_or(""));
}

std::string architecture_in(const Json& info) { return field_or<std::string>(info, "general.architecture", ""); }

// Ollama's own conversions may name no split. It cuts the words itself, so a near one would do.
std::string split_in(const Json& info) {
  auto name = field_or<std::string>(info, "tokenizer.ggml.pre", "default");
  if (find_split(name) != nullptr || !architecture_in(info).starts_with("qwen")) return name;
  return architecture_in(info).starts_with("qwen35") ? "qwen35" : "qwen2";
}

std::optional<std::string> objection_to(const Json& shown) {
  if (!field(shown, "remote_host").is_null()) return "runs in Ollama's cloud, not on that server";
  const Json& capabilities = field(shown, "capabilities");
  if (capabilities.is_array() && std::ranges::count(capabilities, Json("completion")) == 0) return "writes no text";
  const Json& info = field(shown, "model_info");
  const Json& kind = field(info, "tokenizer.ggml.model");
  if (kind.is_null() || (kind == "gpt2" && find_split(split_in(info)) != nullptr)) return std::nullopt;
  return "has a tokenizer that foretype does not support";
}

// `PARAMETER num_ctx` in the model's Modelfile.
std::optional<std::size_t> configured_context(const Json& shown) {
  constexpr std::string_view key = "num_ctx ";
  const auto parameters = field_or<std::string>(shown, "parameters", "");
  for (const std::string_view line : support::split(parameters, '\n')) {
    // Go prints a large number as 1.048576e+06.
    if (line.starts_with(key)) return context_in(Json::parse(line.substr(key.size())).get<std::size_t>());
  }
  return std::nullopt;
}

// From the reply of /api/ps.
std::optional<std::size_t> loaded_context(const Json& running, const std::string& model) {
  for (const Json& entry : field(running, "models")) {
    if (field(entry, "name") == model) return context_in(field(entry, "context_length"));
  }
  return std::nullopt;
}

void load_in_ollama(const Inquiry& inquiry, const Server& server) {
  if (!inquiry.ask("/api/generate", ollama_request(server).dump(), timeouts_to_load))
    throw inquiry.client().fault("has no /api/generate", "", "let the proxy in front of it pass /api/*");
}

// Only a loaded model tells which context the server is set to give.
std::size_t context_to_ask_for(const Inquiry& inquiry, const Server& server, const Json& shown) {
  std::optional<std::size_t> tokens = configured_context(shown);
  if (!tokens) {
    if (!loaded_context(inquiry.look_at("/api/ps"), server.model)) load_in_ollama(inquiry, server);
    tokens = loaded_context(inquiry.look_at("/api/ps"), server.model);
    if (tokens <= ollama_small_context) tokens = ollama_raised_context;
  }
  const Json& info = field(shown, "model_info");
  return std::min(*tokens, context_in(field(info, architecture_in(info) + ".context_length")).value_or(*tokens));
}
}  // namespace

std::optional<Server> describe_ollama(const Inquiry& inquiry, const std::optional<std::string>& wanted) {
  const Json tags = inquiry.look_at("/api/tags");
  if (!field(tags, "models").is_array()) return std::nullopt;
  // Which one is loaded is left aside, as that changes from minute to minute.
  std::vector<Offer> offers;
  for (const Json& tag : tags.at("models")) {
    constexpr std::string_view latest = ":latest";
    Offer offer{.name = tag.at("name"), .architecture = field_or<std::string>(field(tag, "details"), "family", "")};
    if (offer.name.ends_with(latest)) offer.aliases.push_back(offer.name.substr(0, offer.name.size() - latest.size()));
    offers.push_back(std::move(offer));
  }

  Json shown;
  const auto objection = [&](const Offer& offer) {
    // To show a cloud model, Ollama may have to reach its cloud.
    const Json& tag =
        *std::ranges::find_if(tags.at("models"), [&](const Json& any) { return any.at("name") == offer.name; });
    if (!field(tag, "remote_host").is_null()) return objection_to(tag);
    shown = show(inquiry, offer.name);
    return objection_to(shown);
  };
  const Offer offer = choose_model(inquiry.client(), std::move(offers), wanted, objection,
                                   "fetch a Qwen or Granite 4 model, as with `ollama pull qwen2.5-coder`");
  Server server{.kind = Kind::ollama, .model = offer.name, .source = offer.name, .architecture = offer.architecture};
  server.context_tokens = context_to_ask_for(inquiry, server, shown);
  load_in_ollama(inquiry, server);
  return server;
}

std::optional<GgufMetadata> ollama_tokenizer(const Inquiry& inquiry, const Server& server) try {
  const Json shown = show(inquiry, server.model, true);
  const Json& info = field(shown, "model_info");
  if (field(info, "tokenizer.ggml.tokens").empty()) return std::nullopt;
  GgufMetadata metadata;
  metadata.set_string("tokenizer.ggml.pre", split_in(info));
  for (const char* key : {"general.architecture", "general.finetune", "tokenizer.ggml.model"}) {
    if (info.contains(key)) metadata.set_string(key, info.at(key).get<std::string>());
  }
  for (const char* key : {"tokenizer.ggml.bos_token_id", "tokenizer.ggml.eos_token_id"}) {
    if (info.contains(key)) metadata.set_integer(key, info.at(key));
  }
  if (const char* key = "tokenizer.ggml.add_bos_token"; info.contains(key)) metadata.set_flag(key, info.at(key));
  for (const char* key : {"tokenizer.ggml.tokens", "tokenizer.ggml.merges"}) metadata.set_strings(key, info.at(key));
  metadata.set_integers("tokenizer.ggml.token_type", info.at("tokenizer.ggml.token_type"));
  return metadata;
} catch (const Json::exception&) {
  throw inquiry.client().fault(fmt::format("gives a damaged tokenizer for '{}'", support::printable(server.model)), "",
                               "pull or create that model again");
}

Json ollama_request(const Server& server) {
  // Ollama would otherwise cut what does not fit the context, and say nothing.
  Json body{{"model", server.model}, {"raw", true},    {"truncate", false},
            {"shift", false},        {"think", false}, {"stream", false}};
  if (server.context_tokens) body["options"]["num_ctx"] = *server.context_tokens;
  return body;
}

bool OllamaLoader::is_ready() {
  const Clock::time_point now = Clock::now();
  if (!exchange_) {
    if (now - last_step_ < time_between_looks) return true;
    exchange_ = std::make_unique<Exchange>(client_, "/api/ps", std::nullopt);
  } else if (!exchange_->has_ended() && now - last_step_ < (is_loading_ ? timeouts_to_load : 1) * client_.timeout()) {
    return false;
  } else {
    is_loading_ = !is_loading_ && shows_it_unloaded(exchange_->take());
    exchange_ =
        is_loading_ ? std::make_unique<Exchange>(client_, "/api/generate", ollama_request(server_).dump()) : nullptr;
    if (is_loading_) cache_.clear();
  }
  last_step_ = now;
  return !exchange_;
}

bool OllamaLoader::shows_it_unloaded(const std::string& reply) const {
  const Json running = Json::parse(reply, nullptr, false);
  const Json& models = field(running, "models");
  if (!models.is_array()) return false;
  // Older versions do not tell the context.
  const std::optional<std::size_t> context = loaded_context(running, server_.model);
  if (context) return context != server_.context_tokens;
  return std::ranges::none_of(models, [&](const Json& entry) { return field(entry, "name") == server_.model; });
}
}  // namespace engine::remote
