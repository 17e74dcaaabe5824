// Starts and replaces the shared server, so that there is never more than one.
#pragma once

#include "server/daemon/blocking_socket.h"

namespace server {
// Starts a server if there is none, or in the place of an outdated one. Gives nothing if that ended at once.
[[nodiscard]] std::optional<BlockingSocket> reach_server(const RuntimeFolder& folder, const ProgramFile& program,
                                                         const Deadline& deadline);

[[nodiscard]] Descriptor wait_for_lock(const RuntimeFolder& folder, RuntimeFolder::Lock lock, const Deadline& deadline);

// Returns once its models are freed. The caller holds the start lock, so that no other takes its place meanwhile.
void dismiss_server(const RuntimeFolder& folder, const BlockingSocket& socket, ExitReason reason,
                    const Deadline& deadline);
}  // namespace server
