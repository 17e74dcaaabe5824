// How far the background work has come.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

namespace completion {
struct Status {
  enum class State { warming, ready, error };  // `ready`: nothing is left to do in the background.

  State state = State::warming;
  std::string message;  // What is being done, or cause and hint.
  // Why a whole folder gets no help. The user should be told, and not have to look.
  std::optional<std::string> warning;
  std::size_t context_tokens = 0;  // The budget of the whole prompt; 0 until the machine has been measured.
  std::size_t warm_tokens = 0;     // How much of the prompt the engine holds.
  std::size_t target_tokens = 0;   // What `warm_tokens` is heading for.

  // How far warming has come, from 0 to 100. It is 0 while the workspace is still being indexed.
  [[nodiscard]] int percent() const {
    return target_tokens == 0 ? 0 : static_cast<int>(100 * std::min(warm_tokens, target_tokens) / target_tokens);
  }

  bool operator==(const Status&) const = default;
};
}  // namespace completion
