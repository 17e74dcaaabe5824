// `foretype complete`: the suggestion that an editor would show at a place.
#include <stdexcept>

#include "cli/commands.h"
#include "cli/position.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "settings/options.h"

namespace cli {
namespace {
class Complete : public Command {
 public:
  std::vector<Parameter> parameters() override { return {position_parameter(position_)}; }

  ExitCode run(const CommonFlags& flags) override {
    const completion::CursorRequest place = place_at(position_, flags);
    const settings::Settings settings = settings_for(flags, place.folders.front(), place.document.path.parent_path());
    ProgressMeter meter(ProgressMeter::Unit::tokens);
    const auto engine = model_for(Purpose::completion, flags, settings);
    const completion::Answer answer = completion::complete_once(
        *engine, place, settings::completion_options(settings),
        [&](std::size_t warm, std::size_t total) { meter.show("reading the prompt", warm, total); });
    meter.end_line();
    if (answer.kind == completion::Answer::Kind::failed) throw std::runtime_error(answer.error);
    print_exactly_or_harmless(answer.suggestion.text);
    end_exact_output();
    return ExitCode::done;
  }

 private:
  Position position_;
};
}  // namespace

NamedCommand complete_command() {
  return {"complete", "Print the suggestion at FILE:LINE:COL", std::make_unique<Complete>()};
}
}  // namespace cli
