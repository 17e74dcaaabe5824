// Says what a file or a tensor is, when it is not something that we can read.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.h"

namespace engine {
// For a file whose `contents` do not open with GGUF's magic.
[[nodiscard]] support::Error not_gguf_error(std::string_view file_name, std::string_view contents);
[[nodiscard]] support::Error unsupported_type_error(std::string_view file_name, std::string_view tensor,
                                                    std::uint32_t type_id);
}  // namespace engine
