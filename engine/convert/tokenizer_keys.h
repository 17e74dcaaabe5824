// Turns Hugging Face's description of a tokenizer into the `tokenizer.*` keys of a GGUF file.
#pragma once

#include <string_view>

#include "engine/convert/config.h"
#include "engine/gguf/writer.h"
#include "engine/tokenizer/split.h"

namespace engine {
// Both throw support::Error for a tokenizer that ours would not imitate exactly.
const Split& identify_split(std::string_view tokenizer_json);
void add_tokenizer_keys(GgufMetadata& metadata, const CheckpointConfig& config, std::string_view tokenizer_json,
                        std::string_view tokenizer_config_json);
}  // namespace engine
