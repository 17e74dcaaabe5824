// Starts and replaces the shared server, so that there is never more than one.
#pragma once

#include "server/daemon/line.h"

namespace server {
// Starts a server if there is none, or in the place of an outdated one. Gives nothing if that ended at once.
[[nodiscard]] std::optional<Line> reach_server(const RuntimeFolder& folder, const ProgramFile& program,
                                               const Patience& patience);

[[nodiscard]] Descriptor wait_for_lock(const RuntimeFolder& folder, RuntimeFolder::Lock lock, const Patience& patience);

// Returns once its models are freed. The caller holds the start lock, so that no other takes its place meanwhile.
void dismiss_server(const RuntimeFolder& folder, const Line& line, Farewell reason, const Patience& patience);
}  // namespace server
