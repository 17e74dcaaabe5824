#include "models/hub/hub_tokenizer.h"

#include <spdlog/spdlog.h>

#include "models/convert/tokenizer_keys.h"
#include "models/hub/download.h"
#include "models/source.h"
#include "support/json.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"

namespace models {
using support::field;
using support::Json;

namespace {
constexpr std::size_t most_tokens = 1 << 21;

// Unlike a conversion, this takes any architecture: the server runs it.
CheckpointConfig read_outline(engine::GgufMetadata& metadata, const Json& whole) {
  const Json& config = whole.contains("text_config") ? whole.at("text_config") : whole;
  std::string architecture = whole.at("model_type");
  std::erase(architecture, '_');
  metadata.set_string("general.architecture", architecture);
  if (const Json& length = field(config, "max_position_embeddings"); !length.is_null())
    metadata.set_integer(architecture + ".context_length", length.get<std::uint32_t>());
  return {.vocabulary_size = std::min(config.at("vocab_size").get<std::size_t>(), most_tokens)};
}
}  // namespace

std::filesystem::path kept_tokenizer(const std::string& repository) {
  return support::cache_folder() / "tokenizers" / (support::lower_case(repository) + ".gguf");
}

void fetch_tokenizer(const std::string& repository, const std::function<void()>& on_wait) {
  spdlog::info("fetching the tokenizer of {}", repository);
  const Repository source(repository);
  const auto text_of = [&](const std::string& path) {
    return fetch_text(source, source.file(path), [&](const Progress&) { on_wait(); });
  };
  engine::GgufMetadata metadata;
  const CheckpointConfig config = support::read_json(text_of("config.json"), "config.json",
                                                     [&](const Json& whole) { return read_outline(metadata, whole); });
  add_tokenizer_keys(metadata, config, text_of("tokenizer.json"), text_of("tokenizer_config.json"));
  const std::filesystem::path path = kept_tokenizer(repository);
  support::create_folder(path.parent_path());
  engine::write_gguf(path, std::move(metadata), {});
}
}  // namespace models
