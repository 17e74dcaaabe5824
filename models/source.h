// The name of a model on the hub: `hf:owner/repo[:quant]`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace models {
inline constexpr std::string_view source_prefix = "hf:";

struct Source {
  std::string repository;            // "owner/repo", safe both in a URL and as a relative path.
  std::optional<std::string> quant;  // Such as "Q4_K_M", or a file's name.
};

// `name` begins with `source_prefix`. Throws support::Error if the rest is malformed.
[[nodiscard]] Source parse_source(std::string_view name);

// Whether it is a well-formed "owner/repo".
[[nodiscard]] bool is_repository_name(std::string_view name);
// The hub ignores case. False if either is empty, which stands for unknown.
[[nodiscard]] bool is_same_repository(std::string_view one, std::string_view other);
}  // namespace models
