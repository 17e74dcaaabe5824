#include "models/convert/tokenizer_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/tokenizer/vocabulary.h"
#include "support/json.h"
#include "support/text/printable.h"

namespace models {
using support::field;
using support::field_or;
using support::Json;

namespace {
// A stage of the tokenizer is absent, one step, or a sequence that lists its steps under `key`.
std::vector<const Json*> steps_of(const Json& stage, std::string_view key) {
  if (stage.is_null()) return {};
  if (field(stage, "type") != "Sequence") return {&stage};
  std::vector<const Json*> steps;
  for (const Json& step : field(stage, key)) steps.push_back(&step);
  return steps;
}

// Seed-Coder's pattern holds line ends themselves where the others have their escapes.
std::string with_line_ends_escaped(std::string_view pattern) {
  std::string escaped;
  for (const char c : pattern) escaped += c == '\r' ? "\\r" : c == '\n' ? "\\n" : std::string(1, c);
  return escaped;
}

// The last step is ByteLevel, which applies GPT-2's pattern unless it is told not to.
bool cuts_like(const engine::Split& split, const std::vector<const Json*>& steps) {
  const bool then_cuts_like_gpt2 = field_or(*steps.back(), "use_regex", true);
  if (steps.size() == 1) return split.name == "gpt-2" && then_cuts_like_gpt2;
  const Json& cutter = *steps.front();
  if (field(cutter, "type") == "Digits") {
    return split.name == "smollm" && field_or(cutter, "individual_digits", false) && then_cuts_like_gpt2;
  }
  // Our patterns match all of a text, so dropping what lies between the matches is the same as isolating them.
  const bool keeps_matches = field(cutter, "behavior") == (field_or(cutter, "invert", false) ? "Removed" : "Isolated");
  const auto pattern = field_or<std::string>(field(cutter, "pattern"), "Regex", "");
  return with_line_ends_escaped(pattern) == split.pattern && keeps_matches && !then_cuts_like_gpt2;
}

const engine::Split* read_split(const Json& tokenizer) {
  const Json& model = field(tokenizer, "model");
  const auto steps = steps_of(field(tokenizer, "pre_tokenizer"), "pretokenizers");
  if (field(model, "type") != "BPE" || steps.empty() || field(*steps.back(), "type") != "ByteLevel") {
    throw support::Error("the model has no byte-level BPE tokenizer", "choose a model that has one, such as any Qwen");
  }
  const auto normalizers = steps_of(field(tokenizer, "normalizer"), "normalizers");
  const bool composes = normalizers.size() == 1 && field(*normalizers.front(), "type") == "NFC";
  if (steps.size() <= 2 && !field_or(*steps.back(), "add_prefix_space", false) && (composes || normalizers.empty())) {
    for (const engine::Split& split : engine::splits()) {
      if (cuts_like(split, steps) && split.composes == composes &&
          split.keeps_known_words == field_or(model, "ignore_merges", false)) {
        return &split;
      }
    }
  }
  throw support::Error("the model's tokenizer splits text in an unsupported way",
                       "choose a model that splits it like one of " + engine::split_names());
}

class TokenList {
 public:
  // Rows of the embedding that no token claims stay padding.
  explicit TokenList(std::size_t size) : kinds_(size, static_cast<std::int32_t>(engine::TokenKind::unused)) {
    while (spellings_.size() < size) spellings_.push_back(fmt::format("[PAD{}]", spellings_.size()));
  }

  void set(std::size_t token, const std::string& spelling, engine::TokenKind kind) {
    if (token >= spellings_.size()) {
      throw support::Error(fmt::format("the token '{}' has the id {}, but the model has {} tokens",
                                       support::printable(spelling), token, spellings_.size()),
                           "fetch config.json and the tokenizer from one upload");
    }
    spellings_[token] = spelling;
    kinds_[token] = static_cast<std::int32_t>(kind);
  }

  // Qwen does not mark its FIM tokens as special, so the spelling counts too.
  void set_added(std::size_t token, const Json& description) {
    const auto spelling = description.at("content").get<std::string>();
    const bool is_control =
        field_or(description, "special", false) || (spelling.starts_with("<|") && spelling.ends_with("|>"));
    set(token, spelling, is_control ? engine::TokenKind::control : engine::TokenKind::user_defined);
  }

  // Settings name a token by a string, or by an object with `content`.
  [[nodiscard]] std::optional<std::size_t> find(const Json& name) const {
    const Json& spelling = name.is_object() ? field(name, "content") : name;
    if (spelling.is_null()) return std::nullopt;
    const auto found = std::ranges::find(spellings_, spelling.get<std::string>());
    return found == spellings_.end() ? std::nullopt : std::optional<std::size_t>(found - spellings_.begin());
  }

  void store(engine::GgufMetadata& metadata) const {
    metadata.set_strings("tokenizer.ggml.tokens", spellings_);
    metadata.set_integers("tokenizer.ggml.token_type", kinds_);
  }

 private:
  std::vector<std::string> spellings_;
  std::vector<std::int32_t> kinds_;
};

// Older files write a merge as "left right", newer ones as a pair.
std::vector<std::string> read_merges(const Json& model) {
  std::vector<std::string> merges;
  for (const Json& merge : model.at("merges")) {
    merges.push_back(merge.is_string() ? merge.get<std::string>()
                                       : merge.at(0).get<std::string>() + ' ' + merge.at(1).get<std::string>());
  }
  return merges;
}

// The token that the post-processor puts before every text.
std::optional<std::size_t> read_opening_token(const Json& tokenizer, const TokenList& tokens) {
  for (const Json* step : steps_of(field(tokenizer, "post_processor"), "processors")) {
    const Json& layout = field(*step, "single");
    if (!layout.empty()) return tokens.find(field(field(layout.front(), "SpecialToken"), "id"));
  }
  return std::nullopt;
}
}  // namespace

const engine::Split& identify_split(std::string_view tokenizer_json) {
  return *support::read_json(tokenizer_json, "tokenizer.json", read_split);
}

void add_tokenizer_keys(engine::GgufMetadata& metadata, const CheckpointConfig& config, std::string_view tokenizer_json,
                        std::string_view tokenizer_config_json) {
  TokenList tokens(config.vocabulary_size);
  const auto opening_token = support::read_json(tokenizer_json, "tokenizer.json", [&](const Json& tokenizer) {
    metadata.set_string("tokenizer.ggml.model", "gpt2");
    metadata.set_string("tokenizer.ggml.pre", read_split(tokenizer)->name);
    metadata.set_strings("tokenizer.ggml.merges", read_merges(tokenizer.at("model")));
    for (const auto& [spelling, token] : tokenizer.at("model").at("vocab").get_ref<const Json::object_t&>()) {
      tokens.set(support::whole_number(token), spelling, engine::TokenKind::normal);
    }
    for (const Json& added : field(tokenizer, "added_tokens"))
      tokens.set_added(support::whole_number(added.at("id")), added);
    return read_opening_token(tokenizer, tokens);
  });

  support::read_json(tokenizer_config_json, "tokenizer_config.json", [&](const Json& settings) {
    // Qwen3.5 lists its last few tokens only here.
    for (const auto& added : field(settings, "added_tokens_decoder").items()) {
      tokens.set_added(support::whole_number(Json::parse(added.key())), added.value());
    }
    const auto store_first = [&](const std::string& key, std::initializer_list<std::optional<std::size_t>> choices) {
      const auto* known = std::ranges::find_if(choices, [](const auto& choice) { return choice.has_value(); });
      if (known != choices.end()) metadata.set_integer(key, **known);
    };
    store_first("tokenizer.ggml.bos_token_id",
                {opening_token, tokens.find(field(settings, "bos_token")), config.begin_token});
    store_first("tokenizer.ggml.eos_token_id", {tokens.find(field(settings, "eos_token")), config.end_token});
    metadata.set_flag("tokenizer.ggml.add_bos_token", opening_token || field_or(settings, "add_bos_token", false));
    if (const Json& chat = field(settings, "chat_template"); chat.is_string()) {
      metadata.set_string("tokenizer.chat_template", chat.get<std::string>());
    }
  });
  tokens.store(metadata);
}
}  // namespace models
