#include "models/source.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "support/text/ascii.h"

namespace models {
namespace {
bool is_hub_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, allowed);
}
}  // namespace

Source parse_source(std::string_view name) {
  const std::string_view rest = name.substr(source_prefix.size());
  const std::size_t colon = rest.find(':');
  const std::string_view repository = rest.substr(0, colon);
  if (!is_repository_name(repository) || rest.ends_with(':')) {
    throw support::Error("'" + std::string(name) + "' is not the name of a model on the hub",
                         "write it as hf:owner/repo or hf:owner/repo:quant");
  }
  Source source{.repository = std::string(repository)};
  if (colon != std::string_view::npos) source.quant = rest.substr(colon + 1);
  return source;
}

bool is_repository_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash != std::string_view::npos && is_hub_name(name.substr(0, slash)) && is_hub_name(name.substr(slash + 1));
}

bool is_same_repository(std::string_view one, std::string_view other) {
  return !one.empty() && support::lower_case(one) == support::lower_case(other);
}
}  // namespace models
