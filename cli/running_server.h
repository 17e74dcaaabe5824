// What `use` and `rm` need of the shared server. Trouble with it is a warning, since their own work does not depend on
// it.
#pragma once

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "support/error.h"

namespace cli {
// `ask` is `server::server_report` or `server::reload_server`. Nothing if no server runs or answers.
[[nodiscard]] inline std::optional<nlohmann::json> report_if_running(nlohmann::json (*ask)()) try {
  nlohmann::json report = ask();
  return report.at("server").is_null() ? std::nullopt : std::optional(std::move(report));
} catch (const support::Error& error) {
  spdlog::warn("{}", error.what());
  return std::nullopt;
}
}  // namespace cli
