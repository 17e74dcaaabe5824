// Turns Hugging Face's description of a tokenizer into the `tokenizer.*` keys of a GGUF file.
#pragma once

#include <string_view>

#include "engine/gguf/writer.h"
#include "engine/tokenizer/split.h"
#include "models/convert/config.h"

namespace models {
// Both throw support::Error for a tokenizer that ours would not imitate exactly.
const engine::Split& identify_split(std::string_view tokenizer_json);
void add_tokenizer_keys(engine::GgufMetadata& metadata, const CheckpointConfig& config, std::string_view tokenizer_json,
                        std::string_view tokenizer_config_json);
}  // namespace models
