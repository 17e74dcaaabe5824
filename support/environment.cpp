#include "support/environment.h"

#include <cstdlib>
#include <utility>

namespace support {
namespace {
thread_local const Variables* borrowed_variables = nullptr;
}  // namespace

BorrowedEnvironment::BorrowedEnvironment(const Variables& variables)
    : outer_(std::exchange(borrowed_variables, &variables)) {}

BorrowedEnvironment::~BorrowedEnvironment() { borrowed_variables = outer_; }

std::optional<std::string> environment_variable(const char* name) {
  const bool is_borrowed = borrowed_variables != nullptr && borrowed_variables->contains(name);
  const char* value = is_borrowed ? borrowed_variables->at(name).c_str() : std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}
}  // namespace support
