// Turns a Hugging Face checkpoint (config.json, tokenizer.json and safetensors files) into one GGUF file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/weight_type.h"

namespace models {
// Whether the conversion reads this file of a repository, given its path from the repository's root.
[[nodiscard]] bool is_checkpoint_file(std::string_view path);

// Judge from the text of config.json, and of tokenizer.json, before any weights are fetched.
// They throw support::Error if the engine could not run the model.
void require_convertible_config(std::string_view config_json);
void require_convertible_tokenizer(std::string_view tokenizer_json);

struct ConvertOptions {
  // Of the large matrices: Q8_0 or F32. A Q8_0 file takes about 55% of the bytes of a 16-bit checkpoint.
  kernels::WeightType type = kernels::WeightType::q8_0;
  // Stored as `general.name`. The folder's name if empty.
  std::string name;
  // Told the bytes written so far, every few megabytes. It may throw to abandon the conversion.
  std::function<void(std::size_t done, std::size_t total)> progress;
};

// Memory use does not grow with the model. `output` appears whole or not at all. Throws support::Error.
void convert_checkpoint(const std::filesystem::path& folder, const std::filesystem::path& output,
                        const ConvertOptions& options = {});
}  // namespace models
