// `foretype help`: the same as `--help`, for the program or for one command.
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace cli {
namespace {
class Help : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"COMMAND", "", "The command to describe (default: list them all)", take_text(topic_)}};
  }

  ExitCode run(const CommonFlags& /*flags*/) override {
    print_exactly(help_for(topic_, all_commands()));
    return ExitCode::done;
  }

 private:
  std::string topic_;
};
}  // namespace

NamedCommand help_command() { return {"help", "Describe the commands, or one of them", std::make_unique<Help>()}; }
}  // namespace cli
