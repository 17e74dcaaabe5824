#include "engine/tokenizer/tokenizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "engine/gguf/gguf.h"
#include "engine/tokenizer/merges.h"
#include "engine/tokenizer/split.h"
#include "engine/tokenizer/vocabulary.h"
#include "engine/tokenizer/word_splitter.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace engine {
namespace {
[[noreturn]] void fail_damaged(const Gguf& file, std::string_view fault) {
  throw support::Error(fmt::format("the tokenizer in {} {}", file.path().string(), fault),
                       "fetch or convert the model again");
}

const Split& read_split(const Gguf& file) {
  const auto model = file.string("tokenizer.ggml.model");
  if (!model) throw support::Error(file.path().string() + " holds no tokenizer", "name the file of a language model");
  if (model != "gpt2") {
    throw support::Error(
        fmt::format("{} has a tokenizer of the kind '{}'", file.path().string(), support::printable(*model)),
        "choose a model with a byte-level BPE tokenizer, such as any Qwen");
  }
  const std::string_view name = file.string("tokenizer.ggml.pre").value_or("default");
  const Split* split = find_split(name);
  if (split == nullptr) {
    throw support::Error(
        fmt::format("{} has the unsupported pre-tokenizer '{}'", file.path().string(), support::printable(name)),
        "choose a model that uses one of " + split_names());
  }
  return *split;
}

std::vector<std::string_view> read_list(const Gguf& file, std::string_view key) {
  auto list = file.strings(key);
  if (!list) fail_damaged(file, fmt::format("lacks the key '{}'", key));
  return std::move(*list);
}

Vocabulary read_vocabulary(const Gguf& file) {
  const auto spellings = read_list(file, "tokenizer.ggml.tokens");
  // Without the kinds, text could spell a control token.
  const auto kinds = file.integers("tokenizer.ggml.token_type");
  if (spellings.empty()) fail_damaged(file, "has no tokens");
  if (!kinds || kinds->size() != spellings.size()) fail_damaged(file, "does not give one type for each token");
  return {spellings, *kinds};
}

std::optional<TokenId> read_token(const Gguf& file, std::string_view key, std::size_t vocabulary_size) {
  const auto id = file.integer(key);
  if (id && static_cast<std::size_t>(*id) >= vocabulary_size) {
    fail_damaged(file, fmt::format("has {} tokens, but '{}' is {}", vocabulary_size, key, *id));
  }
  return id;
}

bool adds_begin_token(const Gguf& file, const Split& split) {
  if (split.begin_token == BeginToken::always) return true;
  return file.integer("tokenizer.ggml.add_bos_token").value_or(split.begin_token == BeginToken::unless_declined) != 0;
}
}  // namespace

struct Tokenizer::Tables {
  explicit Tables(const Gguf& file)
      : split(read_split(file)),
        words(split),
        vocabulary(read_vocabulary(file)),
        merges(vocabulary, read_list(file, "tokenizer.ggml.merges")) {
    for (const TokenId token : vocabulary.special()) opens_special.set(vocabulary.bytes(token).front() & 0xFF);
  }

  void encode(std::vector<TokenId>& tokens, std::string_view text) const {
    Merges::Scratch scratch;
    words.for_each_word(text, [&](std::string_view word) {
      if (const auto whole = split.keeps_known_words ? vocabulary.find_ordinary(word) : std::nullopt) {
        tokens.push_back(*whole);
      } else {
        merges.encode(tokens, word, scratch);
      }
    });
  }

  [[nodiscard]] std::optional<TokenId> longest_special_opening(std::string_view text) const {
    if (!opens_special[text.front() & 0xFF]) return std::nullopt;
    std::optional<TokenId> longest;
    for (const TokenId token : vocabulary.special()) {
      const std::string_view spelling = vocabulary.bytes(token);
      if (text.starts_with(spelling) && (!longest || spelling.size() > vocabulary.bytes(*longest).size()))
        longest = token;
    }
    return longest;
  }

  const Split& split;
  WordSplitter words;
  Vocabulary vocabulary;
  Merges merges;
  std::bitset<256> opens_special;
  std::vector<TokenId> end_tokens;
  std::optional<TokenId> begin_token;
};

Tokenizer::Tokenizer(const Gguf& file) : tables_(std::make_unique<Tables>(file)) {
  auto& ends = tables_->end_tokens;
  if (const auto token = read_token(file, "tokenizer.ggml.eos_token_id", size())) ends.push_back(*token);
  for (const char* spelling : {"<|endoftext|>", "<|im_end|>", "<|end_of_text|>", "<|eot_id|>", "<[end▁of▁sentence]>"}) {
    const auto token = find_special(spelling);
    if (token && std::ranges::count(ends, *token) == 0) ends.push_back(*token);
  }
  if (adds_begin_token(file, tables_->split)) {
    tables_->begin_token = read_token(file, "tokenizer.ggml.bos_token_id", size());
  }
}

Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

std::vector<TokenId> Tokenizer::encode(std::string_view text) const {
  std::vector<TokenId> tokens;
  tables_->encode(tokens, text);
  return tokens;
}

std::vector<TokenId> Tokenizer::encode_with_special(std::string_view text) const {
  std::vector<TokenId> tokens;
  std::size_t plain = 0;  // How much of `text` is known to open no special token.
  while (plain < text.size()) {
    if (const auto special = tables_->longest_special_opening(text.substr(plain))) {
      tables_->encode(tokens, text.substr(0, plain));
      tokens.push_back(*special);
      text.remove_prefix(plain + bytes(*special).size());
      plain = 0;
    } else {
      ++plain;
    }
  }
  tables_->encode(tokens, text);
  return tokens;
}

std::string_view Tokenizer::bytes(TokenId token) const {
  if (static_cast<std::size_t>(token) >= size()) {
    throw support::Error(fmt::format("there is no token {}", token), fmt::format("use ids from 0 to {}", size() - 1));
  }
  return tables_->vocabulary.bytes(token);
}

std::string Tokenizer::decode(std::span<const TokenId> tokens) const {
  std::string text;
  for (const TokenId token : tokens) text += bytes(token);
  return text;
}

std::size_t Tokenizer::size() const { return tables_->vocabulary.size(); }

std::optional<TokenId> Tokenizer::find_special(std::string_view spelling) const {
  const auto token = spelling.empty() ? std::nullopt : tables_->longest_special_opening(spelling);
  return token && bytes(*token) == spelling ? token : std::nullopt;
}

std::span<const TokenId> Tokenizer::special_tokens() const { return tables_->vocabulary.special(); }
std::span<const TokenId> Tokenizer::unused_tokens() const { return tables_->vocabulary.unused(); }
std::span<const TokenId> Tokenizer::end_tokens() const { return tables_->end_tokens; }
std::optional<TokenId> Tokenizer::begin_token() const { return tables_->begin_token; }

std::vector<TokenId> Tokenizer::tokens_agreeing_with(std::string_view text) const {
  const Vocabulary& vocabulary = tables_->vocabulary;
  const std::span<const TokenId> alike = vocabulary.ordinary_starting_like(text);
  if (text.size() <= 1) return {alike.begin(), alike.end()};
  std::vector<TokenId> agreeing;
  if (const auto first_byte = vocabulary.find_ordinary(text.substr(0, 1))) agreeing.push_back(*first_byte);
  for (const TokenId token : alike) {
    const std::string_view candidate = vocabulary.bytes(token);
    if (candidate.starts_with(text) || text.starts_with(candidate)) agreeing.push_back(token);
  }
  return agreeing;
}
}  // namespace engine
