// A checkpoint, converted and then opened. The input is its files, with a zero byte between two: config.json,
// tokenizer.json, tokenizer_config.json, the index if there is one, and the header of the weights, which are zeros.
// Without a header, the rest of the input is the whole weights file.
#include <cstring>

#include "engine/model/model.h"
#include "models/convert/convert.h"
#include "tests/engine/model_files.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
using namespace engine::test;

constexpr std::size_t weights_file_bytes = 1 << 20;
constexpr std::array text_files = {"config.json", "tokenizer.json", "tokenizer_config.json",
                                   "model.safetensors.index.json"};

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('\0'));
  input.remove_prefix(std::min(input.size(), part.size() + 1));
  return part;
}

std::string with_length(std::string_view header) {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(header);
}

bool run_safetensors(std::string_view input) {
  const ScratchFolder folder;
  for (const char* name : text_files) {
    if (const std::string_view text = take_part(input); !text.empty()) write_file(folder / name, text);
  }
  const std::string_view header = take_part(input);
  write_file(folder / "model.safetensors", header.empty() ? std::string(input) : with_length(header));
  if (!header.empty()) std::filesystem::resize_file(folder / "model.safetensors", weights_file_bytes);
  try {
    models::convert_checkpoint(folder.path(), folder / "model.gguf");
    const engine::Model model({.model = folder / "model.gguf"});
    return true;
  } catch (const support::Error&) {
    return false;
  }
}

std::vector<std::string> checkpoints() {
  std::vector<std::string> inputs;
  for (const char* architecture : {"llama", "qwen3moe", "qwen35"}) {
    const auto folder = golden(architecture, "checkpoint");
    std::string texts;
    for (const char* name : text_files) texts += read_file(folder / name) + '\0';
    const std::string weights = read_file(folder / "model.safetensors");
    std::uint64_t size = 0;
    std::memcpy(&size, weights.data(), sizeof size);
    inputs.push_back(texts + weights.substr(sizeof size, size));
  }
  const std::string config = read_file(golden("llama", "checkpoint/config.json"));
  inputs.push_back(config + std::string(3, '\0') + R"({"weight_map":{"t":"model.safetensors"}})" + '\0' + '\0' +
                   with_length(R"({"t":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}})") + "abcd");
  return inputs;
}
}  // namespace

const Target safetensors{"safetensors", checkpoints, run_safetensors};
}  // namespace fuzz
