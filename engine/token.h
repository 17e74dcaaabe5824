// The unit in which a model reads and writes.
#pragma once

#include <cstdint>

namespace engine {
using TokenId = std::int32_t;
}  // namespace engine
