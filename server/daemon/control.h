// What commands can have the shared server do. All but the last throw support::Error.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace server {
// Returns once it has freed its models. Says whether there was one.
bool stop_server();

// A pause holds for later servers too. Pausing returns once the models are freed.
void set_paused(bool paused);

// As report.h has it, with a "server" that is null if none runs. It starts no server and loads no model.
[[nodiscard]] nlohmann::json server_report();
// Has the server and its editors read their settings again and look for their models. Gives the report from just after.
nlohmann::json reload_server();

// Whether one runs, whether it is paused and where its log is; or what keeps it from running.
[[nodiscard]] std::string describe_server();
}  // namespace server
