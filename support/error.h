// The one exception type for bad input: it says what is wrong and what to do about it.
#pragma once

#include <stdexcept>
#include <string>

namespace support {
// Caught where the request, the command or the load began. Assertions are for our own bugs.
class Error : public std::runtime_error {
 public:
  // Both parts are lower-case clauses with no final full stop; `what()` reads "cause; hint".
  Error(const std::string& cause, const std::string& hint) : std::runtime_error(cause + "; " + hint) {}
};
}  // namespace support
