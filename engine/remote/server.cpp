#include "engine/remote/server.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "engine/remote/lm_studio.h"
#include "engine/remote/ollama.h"
#include "engine/remote/request.h"
#include "support/json.h"
#include "support/text/printable.h"
#include "support/text/url.h"

namespace engine::remote {
using support::field;
using support::field_or;
using support::Json;

namespace {
// SGLang keeps a few places of the context for itself and for drafts.
constexpr std::size_t sglang_reserved_tokens = 128;
constexpr std::size_t least_context_tokens = 64;

Kind kind_of(const Json& owner) {
  if (owner == "foretype") return Kind::foretype;
  if (owner == "llamacpp") return Kind::llama_server;
  if (owner == "vllm") return Kind::vllm;
  return owner == "sglang" ? Kind::sglang : Kind::other;
}

Server read_card(const Json& card) {
  Server server{.kind = kind_of(field(card, "owned_by")),
                .model = card.at("id"),
                .context_tokens = context_in(field(card, "max_model_len"))};
  server.source = field_or(card, "root", field_or(field(card, "foretype"), "name", server.model));
  if (server.kind == Kind::sglang && server.context_tokens)
    *server.context_tokens -= std::min(sglang_reserved_tokens, *server.context_tokens / 2);
  return server;
}
}  // namespace

std::optional<std::size_t> context_in(const Json& value) {
  if (!value.is_number_unsigned() || value < least_context_tokens) return std::nullopt;
  return value.get<std::size_t>();
}

std::string_view name_of(Kind kind) {
  constexpr std::array names{"foretype",  "llama-server",          "vLLM", "SGLang", "Ollama",
                             "LM Studio", "an OpenAI-style server"};
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<std::string> Inquiry::ask(const std::string& path, std::optional<std::string> body,
                                        double timeouts) const {
  Exchange exchange(client_, path, std::move(body));
  while (!exchange.has_ended()) {
    exchange.check(timeouts * client_.timeout());
    on_wait_();
    client_.pump(std::chrono::milliseconds(200));
  }
  if (const long status = exchange.status(); status == 404 || status == 405 || status == 501) return std::nullopt;
  exchange.check(client_.timeout());
  return exchange.take();
}

Json Inquiry::look_at(const std::string& path) const try {
  return Json::parse(ask(path).value_or("null"));
} catch (const Json::exception&) {
  return nullptr;
} catch (const support::Error&) {
  return nullptr;
}

support::Error Inquiry::stranger() const {
  return client_.fault(
      "lists no model at /v1/models", "",
      "set the URL to that of Ollama, LM Studio, vLLM, SGLang, llama-server or `foretype serve --http`");
}

Server Inquiry::describe(const std::optional<std::string>& wanted) const try {
  const std::optional<std::string> listing = ask("/v1/models");
  if (!listing && wanted) {
    const std::string name = wanted->ends_with(".gguf") ? std::filesystem::path(*wanted).stem().string() : *wanted;
    return {.model = name, .source = name};
  }
  const Json reply = Json::parse(listing.value_or(""));
  const Json& cards = reply.at("data");
  const Json& owner = cards.empty() ? cards : field(cards.at(0), "owned_by");
  if (kind_of(owner) == Kind::other) {
    for (const auto describe_as : {describe_ollama, describe_lm_studio}) {
      if (std::optional<Server> server = describe_as(*this, wanted)) return std::move(*server);
    }
    if (owner == "organization_owner")
      throw client_.fault("is an LM Studio with no /api/v1/models", "",
                          "update it to 0.4 or later, and let any proxy pass that route");
  }
  const auto named =
      std::ranges::find_if(cards, [&](const Json& card) { return card.at("id") == wanted.value_or(""); });
  Server server = read_card(named != cards.end() ? *named : cards.at(0));
  if (named == cards.end() && wanted && cards.size() > 1)
    spdlog::warn("{} has no model named '{}', so '{}' is used", client_.url(), *wanted,
                 support::printable(server.model));

  const std::string model = support::escape_url_path(server.model);
  if (server.kind == Kind::foretype && !server.context_tokens) {
    server = read_card(Json::parse(ask("/v1/models/" + model).value_or("")));
  } else if (server.kind == Kind::llama_server) {
    // What one slot holds, which is often far less than the model was trained for.
    const Json properties = Json::parse(ask("/props?model=" + model).value_or("{}"));
    server.context_tokens = context_in(field(field(properties, "default_generation_settings"), "n_ctx"));
  }
  return server;
} catch (const Json::exception&) {
  throw stranger();
}

std::optional<std::vector<TokenId>> Inquiry::tokenize(const Server& server, std::string_view text) const {
  Json body = server.kind == Kind::llama_server
                  ? Json{{"model", server.model}, {"content", text}, {"add_special", false}}
                  : Json{{"model", server.model}, {"prompt", text}, {"add_special_tokens", false}};
  if (server.kind == Kind::other) body["content"] = text;  // llama-server may be behind a gateway.
  std::optional<std::string> reply;
  try {
    reply = ask("/tokenize", body.dump(-1, ' ', false, Json::error_handler_t::replace));
  } catch (const support::Error&) {
    if (server.kind != Kind::other) throw;  // Gateways have many ways to refuse a route.
  }
  const Json answer = Json::parse(reply.value_or(""), nullptr, false);
  const Json& tokens = field(answer, "tokens");
  if (!tokens.is_array() || tokens.empty() || !std::ranges::all_of(tokens, &Json::is_number_integer))
    return std::nullopt;
  return tokens.get<std::vector<TokenId>>();
}

std::optional<std::size_t> Inquiry::count_tokens(const Server& server, std::string_view text) const {
  const bool is_ollama = server.kind == Kind::ollama;
  Json body = is_ollama ? ollama_request(server) : Json{{"model", server.model}, {"max_tokens", 1}};
  if (is_ollama) body["options"]["num_predict"] = 1;
  body["prompt"] = text;
  const auto reply = ask(std::string(completion_path(server.kind)),
                         body.dump(-1, ' ', false, Json::error_handler_t::replace), timeouts_to_load);
  const Json answer = Json::parse(reply.value_or(""), nullptr, false);
  const Json& count = is_ollama ? field(answer, "prompt_eval_count") : field(field(answer, "usage"), "prompt_tokens");
  return count.is_number_unsigned() && count > 0 ? std::optional(count.get<std::size_t>()) : std::nullopt;
}

std::string Inquiry::download_tokenizer(const Server& server) const {
  std::optional<std::string> file = ask("/v1/tokenizer?model=" + support::escape_url_path(server.model));
  if (!file) throw client_.fault("gives no tokenizer", "", "let the proxy in front of it pass /v1/tokenizer");
  return std::move(*file);
}
}  // namespace engine::remote
