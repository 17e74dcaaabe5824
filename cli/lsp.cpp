// `foretype lsp`: the language server.
#include "cli/commands.h"
#include "server/daemon/front.h"
#include "server/daemon/standalone.h"

namespace cli {
namespace {
class Lsp : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"--standalone", "", "Load the model in this process, not in the shared server", take_switch(standalone_)},
            {"--stdio", "", "Talk over standard input and output (the default)", [](const std::string&) {}}};
  }

  ExitCode run(const CommonFlags& flags) override {
    const bool was_shut_down = standalone_ ? server::serve_standalone(flags.settings, flags.load_engine)
                                           : server::serve_as_front(flags.settings);
    return was_shut_down ? ExitCode::done : ExitCode::failed;
  }

 private:
  bool standalone_ = false;
};
}  // namespace

NamedCommand lsp_command() { return {"lsp", "Run the language server for an editor", std::make_unique<Lsp>()}; }
}  // namespace cli
