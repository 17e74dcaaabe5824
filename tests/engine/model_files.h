// Model files for tests: the goldens, and changed copies of them.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gguf/gguf.h"
#include "engine/gguf/writer.h"
#include "support/error.h"
#include "tests/support/scratch_folder.h"

namespace engine::test {
inline constexpr std::array architectures = {"qwen35moe", "qwen35", "qwen3moe", "qwen3",
                                             "qwen2",     "llama",  "granite",  "qwen3_yarn"};

// tests/goldens/make_goldens.py says what each folder holds.
inline std::filesystem::path golden(std::string_view architecture, std::string_view file = "model.gguf") {
  return std::filesystem::path("tests/goldens") / architecture / file;
}

inline std::vector<float> values_of(const GgufTensor& tensor) {
  const auto& format = kernels::format_of(tensor.type);
  std::vector<float> values(tensor.bytes.size() / format.block_bytes * format.block_weights);
  kernels::decode(values, tensor.type, tensor.bytes.data());
  return values;
}

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

inline void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

// EXPECT_THAT([&] { Gguf{path}; }, is_refused("cut short"));
inline auto is_refused(const std::string& words) {
  return testing::ThrowsMessage<support::Error>(testing::HasSubstr(words));
}

using support::ScratchFolder;

// A GGUF file to be changed and saved elsewhere:
//   EditedGguf model(golden("qwen3"));
//   model.metadata.set_integer("qwen3.block_count", 9);
//   model.erase_tensor("output_norm.weight");
//   load(model.save(scratch / "broken.gguf"));
struct EditedGguf {
  explicit EditedGguf(const std::filesystem::path& path) : original(path) {
    for (const GgufKey& key : original.keys()) metadata.copy(key);
    for (const GgufTensor& tensor : original.tensors()) {
      tensors.push_back({std::string(tensor.name), tensor.type, tensor.dims,
                         [bytes = tensor.bytes](const ByteSink& sink) { sink(bytes); }});
    }
  }

  void erase_tensor(std::string_view name) {
    std::erase_if(tensors, [&](const GgufTensorSource& tensor) { return tensor.name == name; });
  }

  // Adds or replaces an F32 tensor.
  void set_tensor(const std::string& name, const std::vector<std::size_t>& dims, const std::vector<float>& values) {
    erase_tensor(name);
    tensors.push_back({name, kernels::WeightType::f32, dims,
                       [values](const ByteSink& sink) { sink(std::as_bytes(std::span(values))); }});
  }

  std::filesystem::path save(const std::filesystem::path& path) const {
    write_gguf(path, metadata, tensors);
    return path;
  }

  Gguf original;
  GgufMetadata metadata;
  std::vector<GgufTensorSource> tensors;
};
}  // namespace engine::test
