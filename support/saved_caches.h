// The names of the cache files that hold source text or what is computed from it.
#pragma once

#include <string_view>

namespace support {
// Their names start with this. A file that lacks it was written without masking, and may hold a secret.
inline constexpr std::string_view masked_file_prefix = "masked-";

// Deletes every saved pack and state that lacks the prefix. A failure is logged.
void delete_unmasked_caches();
}  // namespace support
