#include "support/os/environment.h"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace support {
std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::string> Environment::get(const char* name) const {
  if (!variables_) return environment_variable(name);
  const auto found = variables_->find(name);
  if (found == variables_->end() || found->second.empty()) return std::nullopt;
  return found->second;
}

Environment::Variables Environment::all() const {
  if (variables_) return *variables_;
  Variables variables;
  for (char** entry = ::environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t sign = text.find('='); sign != std::string_view::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}
}  // namespace support
