#include "server/daemon/report.h"

#include <algorithm>

#include "host/job_list.h"

namespace server {
namespace {
using nlohmann::json;

template <class Value>
json value_or_null(const std::optional<Value>& value) {
  return value ? json(*value) : json();
}

bool is_loading(const host::HeldModel& model) { return model.is_needed && !model.state.engine && !model.state.error; }

const char* state_name(const host::HeldModel& model) {
  if (model.state.engine) return "loaded";
  if (model.state.paused) return "paused";
  if (model.state.error) return "error";
  if (model.state.idle) return "idle";
  return is_loading(model) ? "loading" : "unloaded";
}

json model_json(const host::HeldModel& model) {
  const host::ModelState& state = model.state;
  const engine::ModelInfo* info = state.engine ? &state.engine->info() : nullptr;
  return {{"use", model.use},
          {"state", state_name(model)},
          {"path", state.file.empty() ? json() : json(state.file.string())},
          {"device", info != nullptr ? json(info->back_end) : json()},
          {"bytes", info != nullptr && !info->remote ? json(info->file_bytes) : json()},
          {"percent", is_loading(model) ? json(static_cast<int>(100 * state.share_loaded)) : json()},
          {"problem", state.paused      ? json()
                      : info != nullptr ? value_or_null(info->gpu_unused)
                                        : value_or_null(state.error)}};
}

const char* kind_name(const host::ListedJob& job) {
  if (job.requester == engine::Requester::port) return "http";
  if (job.priority == engine::Priority::typing) return "suggestion";
  return job.priority == engine::Priority::chat ? "task" : "warming";
}

json job_json(const host::ListedJob& job, std::string_view model) {
  const auto age = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - job.submitted);
  return {{"kind", kind_name(job)},
          {"model", model},
          {"state", job.read_tokens ? "running" : "waiting"},
          {"prompt_tokens", job.prompt_tokens},
          {"read_tokens", job.read_tokens.value_or(0)},
          {"written_tokens", job.written_tokens},
          {"seconds", age.count()}};
}

json work_json(const std::vector<host::HeldModel>& models, std::size_t requests) {
  json jobs = json::array();
  std::size_t running = 0;
  std::size_t requests_with_jobs = 0;
  for (const host::HeldModel& model : models) {
    if (!model.state.jobs) continue;
    for (const host::ListedJob& job : model.state.jobs->jobs()) {
      jobs.push_back(job_json(job, model.use));
      running += job.read_tokens ? 1 : 0;
      requests_with_jobs += job.priority <= engine::Priority::chat ? 1 : 0;
    }
  }
  // A request has no job before its model has loaded.
  const std::size_t for_model =
      std::ranges::any_of(models, is_loading) ? requests - std::min(requests, requests_with_jobs) : 0;
  return {{"running", running},
          {"waiting", jobs.size() - running + for_model},
          {"waiting_for_model", for_model},
          {"jobs", jobs}};
}

json workspace_json(const lsp::WindowSummary& window) {
  const json status = window.status;
  return {{"folders", std::vector<std::string>(window.folders.begin(), window.folders.end())},
          {"state", status["state"]},
          {"message", window.status.message},
          {"warm_tokens", window.status.warm_tokens},
          {"context_tokens", window.status.context_tokens},
          {"remote", value_or_null(window.status.remote)},
          {"settings", model_settings_json(window.settings)}};
}
}  // namespace

json report_of(const host::ModelHost& host, std::span<const lsp::WindowSummary> windows) {
  const std::vector<host::HeldModel> models = host.models();
  json report{{"paused", host.is_paused()},
              {"models", json::array()},
              {"workspaces", json::array()},
              {"work", work_json(models, host.users())}};
  for (const host::HeldModel& model : models) report["models"].push_back(model_json(model));
  for (const lsp::WindowSummary& window : windows) report["workspaces"].push_back(workspace_json(window));
  return report;
}

json model_settings_json(std::span<const settings::SettingInForce> settings) {
  json named = json::array();
  for (const auto& [key, value, origin] : settings) {
    if (key.ends_with("model") && origin != "default")
      named.push_back({{"key", key}, {"value", value}, {"origin", origin}});
  }
  return named;
}
}  // namespace server
