// `foretype context`: all that the model is given for a place.
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/position.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "lsp/protocol/methods.h"
#include "settings/options.h"

namespace cli {
namespace {
class Context : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {position_parameter(position_),
            {"--json", "", "Print JSON, with each layer's size and files", take_switch(json_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    const completion::CursorRequest place = place_at(position_, flags);
    const settings::Settings settings = settings_for(flags, place.folders.front(), place.document.path.parent_path());
    const auto engine = model_for(Purpose::completion, flags, settings);
    const completion::PromptReport prompt =
        completion::describe_prompt(*engine, place, settings::completion_options(settings));
    if (json_) {
      print_json(lsp::Prompt::Result{prompt});
    } else {
      print_exactly(prompt.text);
      end_exact_output();
    }
    return ExitCode::done;
  }

 private:
  Position position_;
  bool json_ = false;
};
}  // namespace

NamedCommand context_command() {
  return {"context", "Print the exact prompt for FILE:LINE:COL", std::make_unique<Context>()};
}
}  // namespace cli
