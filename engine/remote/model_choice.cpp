#include "engine/remote/model_choice.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <tuple>

#include "support/text/ascii.h"
#include "support/text/printable.h"

namespace engine::remote {
namespace {
constexpr std::size_t most_names_shown = 8;
constexpr std::string_view name_setting = "set `model`, or `chat.model` for chat.url,";

bool names_a_tokenizer(std::string_view wanted) {
  return wanted.empty() || wanted.starts_with("hf:") || wanted.starts_with('/') || wanted.ends_with(".gguf");
}

bool answers_to(const Offer& offer, std::string_view wanted) {
  const auto is_it = [&](const std::string& name) { return support::lower_case(name) == support::lower_case(wanted); };
  return is_it(offer.name) || std::ranges::any_of(offer.aliases, is_it);
}

auto merit_of(const Offer& offer) {
  const bool fills_in = offer.architecture.starts_with("qwen") || offer.architecture.starts_with("granite");
  return std::tuple(offer.is_loaded, fills_in, support::lower_case(offer.name).find("base") == std::string::npos);
}

std::string first_few(const std::vector<std::string>& phrases) {
  std::string text;
  for (std::size_t index = 0; index < std::min(phrases.size(), most_names_shown); ++index)
    text.append(index == 0 ? "" : ", ").append(phrases[index]);
  return phrases.size() > most_names_shown ? text + ", ..." : text;
}

std::string names_of(const std::vector<Offer>& offers) {
  std::vector<std::string> names(offers.size());
  std::ranges::transform(offers, names.begin(), [](const Offer& offer) { return support::printable(offer.name); });
  return first_few(names);
}
}  // namespace

Offer choose_model(const HttpClient& client, std::vector<Offer> offers, const std::optional<std::string>& wanted,
                   const Objection& objection, std::string_view how_to_fetch) {
  if (offers.empty()) throw client.fault("has no model", "", std::string(how_to_fetch));
  std::ranges::stable_sort(offers, std::greater{}, merit_of);
  if (wanted && !names_a_tokenizer(*wanted)) {
    const auto named = std::ranges::find_if(offers, [&](const Offer& offer) { return answers_to(offer, *wanted); });
    if (named == offers.end()) {
      throw client.fault(
          fmt::format("has no model named '{}'", *wanted), "",
          fmt::format("{} to one that it has ({}), or {}", name_setting, names_of(offers), how_to_fetch));
    }
    if (const std::optional<std::string> why = objection(*named)) {
      throw client.fault(fmt::format("has '{}', but that {}", *wanted, *why), "",
                         fmt::format("{} to another model, or {}", name_setting, how_to_fetch));
    }
    return *named;
  }

  std::vector<std::string> objections;
  for (const Offer& offer : offers) {
    if (const std::optional<std::string> why = objection(offer)) {
      objections.push_back(fmt::format("'{}' {}", support::printable(offer.name), *why));
      continue;
    }
    if (offers.size() > 1) {
      spdlog::info("using '{}' of the models at {}; {} to choose among {}", support::printable(offer.name),
                   client.url(), name_setting, names_of(offers));
    }
    return offer;
  }
  throw client.fault("has no model that foretype can use: " + first_few(objections), "", std::string(how_to_fetch));
}
}  // namespace engine::remote
