// What is fuzzed: each parser, with our own starting inputs and with what must hold for any input.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fuzz {
struct Target {
  std::string_view name;
  std::vector<std::string> (*starting_inputs)();
  // Says whether the input was accepted. It is a finding if this throws, or if a sanitizer stops it.
  bool (*run)(std::string_view input);
};

extern const Target framing;
extern const Target gguf;
extern const Target safetensors;
extern const Target tokenizer;
extern const Target saved_state;
inline constexpr std::array targets = {&framing, &gguf, &safetensors, &tokenizer, &saved_state};

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}
}  // namespace fuzz
