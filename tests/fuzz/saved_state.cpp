// A file of saved state, read by an engine that has just started: the right value or a miss.
#include "tests/engine/running.h"
#include "tests/engine/tiny_model.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
using namespace engine::test;

// The file's name and checksum follow from the model's time of change, so that is fixed.
struct SavedPrompt {
  SavedPrompt() {
    std::filesystem::last_write_time(options.model, {});
    logits = generate(*engine::load_engine(options), prompt, 2).logits;
    file = *std::filesystem::directory_iterator(*options.state_folder);
    sound = read_file(file);
  }

  ScratchFolder scratch;
  engine::EngineOptions options{.model = TinyModel{.hybrid = true}.save(scratch / "model.gguf"),
                                .state_folder = scratch / "state"};
  engine::Prompt prompt{{0, 1, 2, 3, 4, 5}, {{4, true}}};
  Logits logits;
  std::filesystem::path file;
  std::string sound;
};

const SavedPrompt& saved_prompt() {
  static const SavedPrompt saved;
  return saved;
}

bool run_saved_state(std::string_view input) {
  const SavedPrompt& saved = saved_prompt();
  write_file(saved.file, input);
  const Output output = generate(*engine::load_engine(saved.options), saved.prompt, 2);
  require(output.logits == saved.logits, "the logits are those of a cold start");
  const bool hit = output.outcome.stats.reused_tokens > 0;
  require(hit == input.starts_with(saved.sound), "only the sound file is a hit");
  return hit;
}

std::vector<std::string> state_files() {
  const std::string& sound = saved_prompt().sound;
  return {sound, "", sound.substr(0, sound.size() - 8), std::string(sound.size(), '\0')};
}
}  // namespace

const Target saved_state{"saved_state", state_files, run_saved_state};
}  // namespace fuzz
