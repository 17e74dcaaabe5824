// Chooses among the models of a server that has every one that its user has fetched.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/remote/http_client.h"

namespace engine::remote {
struct Offer {
  std::string name;
  std::vector<std::string> aliases;
  std::string architecture;
  bool is_loaded = false;
};

// Why foretype cannot use a model, as a predicate: "makes only embeddings". Nothing if it can.
using Objection = std::function<std::optional<std::string>(const Offer&)>;

// The offer that `wanted` names. If that is unset or names only a tokenizer, the best with no objection: one that is
// loaded, of a family that fills in the middle, not a base model, and early in the list. `how_to_fetch` is a hint.
// Throws support::Error.
[[nodiscard]] Offer choose_model(const HttpClient& client, std::vector<Offer> offers,
                                 const std::optional<std::string>& wanted, const Objection& objection,
                                 std::string_view how_to_fetch);
}  // namespace engine::remote
