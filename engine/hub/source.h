// The name of a model on the hub: `hf:owner/repo[:quant]`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace engine::hub {
inline constexpr std::string_view source_prefix = "hf:";

struct Source {
  std::string repository;            // "owner/repo", safe both in a URL and as a relative path.
  std::optional<std::string> quant;  // Such as "Q4_K_M", or a file's name.

  bool operator==(const Source&) const = default;
};

// `name` begins with `source_prefix`. Throws support::Error if the rest is malformed.
[[nodiscard]] Source parse_source(std::string_view name);

// The hub ignores the case of repositories' names, and we ignore that of quants and file names.
[[nodiscard]] std::string lower_case(std::string_view ascii);
}  // namespace engine::hub
