// `foretype serve`, and the commands that control the shared server: `stop`, `pause` and `resume`.
#include <spdlog/spdlog.h>

#include "cli/commands.h"
#include "cli/project.h"
#include "server/daemon/control.h"
#include "server/daemon/server.h"

namespace cli {
namespace {
class Serve : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"--http", "HOST:PORT", "Also offer the OpenAI API there, such as at 127.0.0.1:8012",
             [this](const std::string& word) { options_.http = word; }},
            {"--on-demand", "", "As `foretype lsp` starts it: with its editors' settings, until they have left",
             take_switch(options_.on_demand)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    // Whoever runs it by hand is there to fix a bad setting.
    if (!options_.on_demand) static_cast<void>(settings_for(flags, std::nullopt));
    options_.flags = flags.settings;
    server::serve_shared(options_, flags.load_engine);
    return ExitCode::done;
  }

 private:
  server::ServerOptions options_;
};

class Stop : public Command {
 public:
  ExitCode run(const CommonFlags& /*flags*/) override {
    spdlog::info(server::stop_server() ? "the shared server has ended" : "no shared server is running");
    return ExitCode::done;
  }
};

class SetPaused : public Command {
 public:
  explicit SetPaused(bool paused) : paused_(paused) {}

  ExitCode run(const CommonFlags& /*flags*/) override {
    server::set_paused(paused_);
    spdlog::info(paused_ ? "paused until `foretype resume`" : "resumed");
    return ExitCode::done;
  }

 private:
  bool paused_;
};
}  // namespace

NamedCommand serve_command() { return {"serve", "Run the shared server in the foreground", std::make_unique<Serve>()}; }

NamedCommand stop_command() { return {"stop", "End the shared server", std::make_unique<Stop>()}; }

NamedCommand pause_command() {
  return {"pause", "Give all memory and VRAM back until resumed", std::make_unique<SetPaused>(true)};
}

NamedCommand resume_command() { return {"resume", "End a pause", std::make_unique<SetPaused>(false)}; }
}  // namespace cli
