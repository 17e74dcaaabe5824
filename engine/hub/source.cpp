#include "engine/hub/source.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"

namespace engine::hub {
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
  const std::size_t slash = repository.find('/');
  if (slash == std::string_view::npos || !is_hub_name(repository.substr(0, slash)) ||
      !is_hub_name(repository.substr(slash + 1)) || rest.ends_with(':')) {
    throw support::Error("'" + std::string(name) + "' is not the name of a model on the hub",
                         "write it as hf:owner/repo or hf:owner/repo:quant");
  }
  Source source{.repository = std::string(repository)};
  if (colon != std::string_view::npos) source.quant = rest.substr(colon + 1);
  return source;
}

std::string lower_case(std::string_view ascii) {
  std::string lower(ascii);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}
}  // namespace engine::hub
