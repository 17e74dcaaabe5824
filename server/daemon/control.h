// What commands can have the shared server do. The first two throw support::Error.
#pragma once

#include <string>

namespace server {
// Returns once it has freed its models. Says whether there was one.
bool stop_server();

// A pause holds for later servers too. Pausing returns once the models are freed.
void set_paused(bool paused);

// Whether one runs, whether it is paused and where its log is; or what keeps it from running.
[[nodiscard]] std::string describe_server();
}  // namespace server
