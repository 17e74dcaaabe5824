// Environment variables: the process's own, or those of the process that a thread acts for.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace support {
// Nothing if the variable is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

// An empty value stands for an unset variable.
using Variables = std::map<std::string, std::string>;

// While it lives, this thread sees these variables in place of the process's own, and so acts for another process.
class BorrowedEnvironment {
 public:
  explicit BorrowedEnvironment(const Variables& variables);
  BorrowedEnvironment(BorrowedEnvironment&&) = delete;
  ~BorrowedEnvironment();

 private:
  const Variables* outer_;
};
}  // namespace support
