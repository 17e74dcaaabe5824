// `foretype lsp`: the language server.
#include "cli/commands.h"
#include "lsp/stdio_server.h"

namespace cli {
namespace {
class Lsp : public Command {
 public:
  std::vector<Parameter> parameters() override {
    const Take always_so = [](const std::string&) {};
    return {{"--standalone", "", "Load the model in this process (the default)", always_so},
            {"--stdio", "", "Talk over standard input and output (the default)", always_so}};
  }

  ExitCode run(const CommonFlags& flags) override {
    return lsp::serve_stdio(flags.settings) == 0 ? ExitCode::done : ExitCode::failed;
  }
};
}  // namespace

NamedCommand lsp_command() { return {"lsp", "Run the language server for an editor", std::make_unique<Lsp>()}; }
}  // namespace cli
