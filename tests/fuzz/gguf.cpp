// A model file, from its header through the tokenizer and the weights to the first tokens that it writes.
#include "models/compatibility.h"
#include "tests/engine/running.h"
#include "tests/engine/tiny_model.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
using namespace engine::test;

// The sanitizer does not watch a mapped file, so its bounds are checked here.
void require_tensors_inside(const engine::Gguf& file) {
  const std::byte* start = file.header().data();
  for (const engine::GgufTensor& tensor : file.tensors()) {
    require(tensor.bytes.data() >= start + file.header().size() &&
                tensor.bytes.data() + tensor.bytes.size() <= start + file.file_bytes(),
            "a tensor lies between the header and the file's end");
  }
}

bool run_gguf(std::string_view input) {
  static const ScratchFolder scratch;
  const auto path = scratch / "model.gguf";
  write_file(path, input);
  const models::Compatibility compatibility = models::check_compatibility(path);
  try {
    require_tensors_inside(engine::Gguf(path));
    const auto loaded = engine::load_engine({.model = path});
    const Tokens prompt = Tokens{0} + loaded->tokenizer().encode_with_special("ab ab\n<|endoftext|>");
    const Output output = run_recorded(*loaded, {.prompt = {prompt}, .max_tokens = 3, .healing = "a"});
    static_cast<void>(loaded->tokenizer().decode(output.tokens));
    return !compatibility.problem && output.outcome.error.empty();
  } catch (const support::Error& error) {
    const auto is_control = [](unsigned char byte) { return byte < ' '; };
    require(std::ranges::none_of(std::string_view(error.what()), is_control), "a message has no control characters");
    return false;
  }
}

std::vector<std::string> tiny_models() {
  const ScratchFolder scratch;
  std::vector<std::string> files;
  for (const TinyModel& model : {TinyModel{}, TinyModel{.width = 32, .hidden = 32}, TinyModel{.width = 1, .hidden = 1},
                                 TinyModel{.hybrid = true}, TinyModel{true, 3, 17, 1}, TinyModel{true, 5, 1, 9}}) {
    files.push_back(read_file(model.save(scratch / "model.gguf")));
  }
  return files;
}
}  // namespace

const Target gguf{"gguf", tiny_models, run_gguf};
}  // namespace fuzz
