// `foretype status`: what the shared server has loaded, what is warm, and what is running or waiting.
#include <fmt/format.h>

#include <map>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/model_choices.h"
#include "server/daemon/control.h"
#include "support/text/byte_size.h"

namespace cli {
namespace {
using nlohmann::json;

std::string text_in(const json& object, const char* key) {
  return object.at(key).is_string() ? object.at(key).get<std::string>() : "";
}

std::size_t count_in(const json& object, const char* key) { return object.at(key); }

// Paths and messages may hold anything.
void print_entry(std::string_view label, std::string_view text) {
  if (!text.empty()) print_exactly(harmless(fmt::format("  {:<12} {}\n", label, text)));
}

void print_server_status(const json& server) {
  fmt::print("The shared server is running, as process {}, started by {}.\n", count_in(server, "process_id"),
             server.at("on_demand") == true ? "an editor" : "`foretype serve`");
  print_entry("HTTP", server.at("http").is_null() ? "off" : text_in(server, "http"));
  print_entry("log", text_in(server, "log"));
}

std::string state_of_model(const json& model) {
  std::string state = text_in(model, "state");
  if (state == "loading") return fmt::format("loading, {}%", count_in(model, "percent"));
  if (state == "idle") return "idle; the next request loads it";
  if (state == "unloaded") return "loads at its first use";
  if (state != "loaded") return state;
  const std::string size = model.at("bytes").is_null() ? "" : support::byte_size(count_in(model, "bytes")) + " ";
  return fmt::format("loaded, {}on {}", size, text_in(model, "device"));
}

void print_models_status(const json& models) {
  const std::map<std::string, std::string_view> labels{
      {"completion", "suggestions"}, {"chat", "chat"}, {"next_edit", "next edits"}, {"remote", "remote"}};
  fmt::print("\nModels\n{}", models.empty() ? "  none\n" : "");
  for (const json& model : models) {
    const std::string name = text_in(model, "name");
    print_entry(labels.at(text_in(model, "use")), name + (name.empty() ? "" : ": ") + state_of_model(model));
    print_entry("", text_in(model, "problem"));
  }
}

void print_workspaces(const json& workspaces) {
  fmt::print("\nWorkspaces\n{}", workspaces.empty() ? "  none; no editor is connected\n" : "");
  for (const json& workspace : workspaces) {
    const auto folders = workspace.at("folders").get<std::vector<std::string>>();
    print_exactly(harmless(folders.empty() ? "  no folder\n" : fmt::format("  {}\n", fmt::join(folders, ", "))));
    const std::string state = text_in(workspace, "state");
    const std::size_t budget = count_in(workspace, "context_tokens");
    const std::string warmth = fmt::format("{} of {} tokens warm", count_in(workspace, "warm_tokens"), budget);
    print_entry("  " + state, budget > 0 ? warmth : text_in(workspace, "message"));
    if (budget > 0 && state != "ready") print_entry("", text_in(workspace, "message"));
    print_entry("  sent to", text_in(workspace, "remote"));
  }
}

std::string progress_of_job(const json& job) {
  const std::size_t prompt = count_in(job, "prompt_tokens");
  if (job.at("state") == "waiting") return fmt::format("{} tokens to read", prompt);
  if (count_in(job, "read_tokens") < prompt)
    return fmt::format("{} of {} tokens read", count_in(job, "read_tokens"), prompt);
  return fmt::format("{} tokens read, {} written", prompt, count_in(job, "written_tokens"));
}

void print_work(const json& work) {
  fmt::print("\nWork\n  {} running, {} waiting\n", count_in(work, "running"), count_in(work, "waiting"));
  for (const json& job : work.at("jobs")) {
    print_entry(text_in(job, "state"),
                fmt::format("{}, for {} s: {}", text_in(job, "kind"), count_in(job, "seconds"), progress_of_job(job)));
  }
  if (const std::size_t count = count_in(work, "waiting_for_model"); count > 0)
    print_entry("waiting", fmt::format("{} for a model to load", count));
}

void print_status(const json& report) {
  if (report.at("paused") == true) fmt::print("foretype is paused until `foretype resume`.\n");
  if (report.at("server").is_null()) {
    fmt::print("No shared server is running, so no model is loaded. An editor or `foretype serve` starts one.\n");
    return;
  }
  print_server_status(report.at("server"));
  print_models_status(report.at("models"));
  print_workspaces(report.at("workspaces"));
  print_work(report.at("work"));
}

// The server knows only paths.
void add_model_names(json& held) {
  if (held.empty()) return;
  const std::vector<models::StoredModel> stored = models::stored_models();
  for (json& model : held)
    model["name"] = model.at("path").is_null() ? json() : json(name_of_model(text_in(model, "path"), stored));
}

class ShowStatus : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"--json", "", "Print the status as JSON", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& /*flags*/) override {
    json report = server::server_report();
    add_model_names(report.at("models"));
    json_ ? print_json(report) : print_status(report);
    return ExitCode::done;
  }

 private:
  bool json_ = false;
};
}  // namespace

NamedCommand status_command() {
  return {"status", "Show what is loaded, warm and waiting", std::make_unique<ShowStatus>()};
}
}  // namespace cli
