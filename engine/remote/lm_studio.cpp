#include "engine/remote/lm_studio.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/remote/model_choice.h"
#include "support/json.h"
#include "support/text/printable.h"

namespace engine::remote {
using support::field;
using support::field_or;
using support::Json;

namespace {
Json lm_studio_models(const Inquiry& inquiry) { return field(inquiry.look_at("/api/v1/models"), "models"); }

Offer offer_in(const Json& model) {
  Offer offer{.name = model.at("key"), .architecture = field_or<std::string>(model, "architecture", "")};
  for (const Json& instance : field(model, "loaded_instances")) {
    offer.aliases.push_back(instance.at("id"));
    offer.is_loaded = true;
  }
  return offer;
}

// A model may be loaded several times, each under a name and with a context of its own. Null if it is not loaded.
Json instance_of(const Json& models, const std::string& key, const std::optional<std::string>& wanted) {
  for (const Json& model : models) {
    const Json& instances = field(model, "loaded_instances");
    if (model.at("key") != key || instances.empty()) continue;
    const auto named =
        std::ranges::find_if(instances, [&](const Json& any) { return any.at("id") == wanted.value_or(""); });
    return named != instances.end() ? *named : instances.front();
  }
  return nullptr;
}
}  // namespace

std::optional<Server> describe_lm_studio(const Inquiry& inquiry, const std::optional<std::string>& wanted) {
  const Json models = lm_studio_models(inquiry);
  if (!models.is_array()) return std::nullopt;
  std::vector<Offer> offers;
  for (const Json& model : models) {
    if (field(model, "type") == "llm") offers.push_back(offer_in(model));
  }
  const auto none = [](const Offer&) { return std::optional<std::string>(); };
  const Offer offer = choose_model(inquiry.client(), std::move(offers), wanted, none,
                                   "download a Qwen or Granite 4 model in LM Studio");

  Server server{.kind = Kind::lm_studio, .model = offer.name, .source = offer.name, .architecture = offer.architecture};
  Json instance = instance_of(models, offer.name, wanted);
  if (instance.is_null()) {
    // A request loads it with the user's settings, and lets it go when idle. The route for loading would keep it.
    static_cast<void>(inquiry.count_tokens(server, "a"));
    instance = instance_of(lm_studio_models(inquiry), offer.name, wanted);
  }
  if (instance.is_null()) {
    throw inquiry.client().fault(fmt::format("has not loaded '{}'", support::printable(offer.name)), "",
                                 "load it in LM Studio, or turn on just-in-time loading there");
  }
  server.model = instance.at("id");
  server.context_tokens = context_in(field(field(instance, "config"), "context_length"));
  return server;
}
}  // namespace engine::remote
