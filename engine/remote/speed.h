// How quick a server is, as far as a client can tell.
#pragma once

#include "engine/engine.h"
#include "engine/remote/server.h"

namespace engine::remote {
// A server that may run on a CPU is timed with prompts of random digits, for two seconds at most. Throws if it fails.
[[nodiscard]] Speed speed_of(Engine& engine, Kind kind);
}  // namespace engine::remote
