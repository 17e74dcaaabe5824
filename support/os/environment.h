// Environment variables: this process's own, or those of an editor that the shared server acts for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace support {
// Of this process. Nothing if the variable is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

// Cheap to copy.
class Environment {
 public:
  using Variables = std::map<std::string, std::string>;

  // This process's own.
  Environment() = default;
  explicit Environment(Variables variables) : variables_(std::make_shared<const Variables>(std::move(variables))) {}

  // Nothing if the variable is unset or empty.
  [[nodiscard]] std::optional<std::string> get(const char* name) const;
  [[nodiscard]] Variables all() const;

  // True only for copies of one another.
  bool operator==(const Environment&) const = default;

 private:
  std::shared_ptr<const Variables> variables_;
};
}  // namespace support
