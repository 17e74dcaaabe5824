// The one exception type for bad input: it says what is wrong and what to do about it.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace support {
// What a program can act on, so that none has to read the message.
enum class ErrorKind {
  other,
  no_model,           // None has been fetched, and no setting names one.
  model_not_fetched,  // A setting names one that `foretype pull` can fetch.
  needs_chat_model,   // The model cannot follow instructions.
  needs_consent,
  paused,
};

// As `error.data.kind` and `--json` spell it.
[[nodiscard]] inline std::string_view name_of(ErrorKind kind) {
  constexpr std::array names{"other", "no_model", "model_not_fetched", "needs_chat_model", "needs_consent", "paused"};
  return names.at(static_cast<std::size_t>(kind));
}

// Caught where the request, the command or the load began. Assertions are for our own bugs.
class Error : public std::runtime_error {
 public:
  // Both parts are lower-case clauses with no final full stop; `what()` reads "cause; hint".
  Error(const std::string& cause, const std::string& hint, ErrorKind kind = ErrorKind::other)
      : std::runtime_error(cause + "; " + hint), cause_bytes_(cause.size()), kind_(kind) {}

  [[nodiscard]] std::string_view cause() const { return {what(), cause_bytes_}; }
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  std::size_t cause_bytes_;
  ErrorKind kind_;
};

[[nodiscard]] inline ErrorKind kind_of(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->kind() : ErrorKind::other;
}
}  // namespace support
