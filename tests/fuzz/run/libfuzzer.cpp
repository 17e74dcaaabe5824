// The entry points of libFuzzer. FUZZ_TARGET names the target, and its starting inputs go into FUZZ_CORPUS.
#include <spdlog/spdlog.h>

#include "support/os/environment.h"
#include "tests/engine/model_files.h"
#include "tests/fuzz/targets.h"

namespace {
const fuzz::Target* chosen = nullptr;
}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  spdlog::set_level(spdlog::level::off);
  for (const fuzz::Target* target : fuzz::targets) {
    if (target->name == support::environment_variable("FUZZ_TARGET")) chosen = target;
  }
  fuzz::require(chosen != nullptr, "FUZZ_TARGET names a target");
  if (const auto corpus = support::environment_variable("FUZZ_CORPUS")) {
    int count = 0;
    for (const std::string& input : chosen->starting_inputs()) {
      engine::test::write_file(*corpus + "/start-" + std::to_string(++count), input);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen->run({data, size});
  return 0;
}
