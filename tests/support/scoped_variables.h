// Sets environment variables of the test's process, and puts them back.
#pragma once

#include <cstdlib>

#include "support/os/environment.h"

namespace support {
class ScopedVariables {
 public:
  explicit ScopedVariables(const Environment::Variables& variables) {
    for (const auto& [name, value] : variables) earlier_[name] = environment_variable(name.c_str()).value_or("");
    set(variables);
  }
  ScopedVariables(ScopedVariables&&) = delete;
  ~ScopedVariables() { set(earlier_); }

 private:
  // An empty value stands for an unset variable.
  static void set(const Environment::Variables& variables) {
    for (const auto& [name, value] : variables)
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }

  Environment::Variables earlier_;
};
}  // namespace support
