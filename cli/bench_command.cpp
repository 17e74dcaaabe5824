// `foretype bench`: measurements on this machine and this repository.
#include "cli/bench_quality.h"
#include "cli/bench_speed.h"
#include "cli/commands.h"

namespace cli {
namespace {
class Bench : public Command {
 public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> parameters{
        {"--quality", "", "Hide lines of the repository, and measure how much the context helps",
         take_switch(quality_)},
        {"--json", "", "Print the raw figures as JSON", take_switch(as_json_)}};
    for (Parameter& parameter : quality_bench_.parameters()) parameters.push_back(std::move(parameter));
    return parameters;
  }

  ExitCode run(const CommonFlags& flags) override {
    if (quality_) {
      quality_bench_.run(flags, as_json_);
    } else {
      run_speed_bench(flags, as_json_);
    }
    return ExitCode::done;
  }

 private:
  bool quality_ = false;
  bool as_json_ = false;
  QualityBench quality_bench_;
};
}  // namespace

NamedCommand bench_command() {
  return {"bench", "Measure the model on this machine and repository", std::make_unique<Bench>()};
}
}  // namespace cli
