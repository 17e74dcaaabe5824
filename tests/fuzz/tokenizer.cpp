// Any bytes as text, under each way of splitting it. Damaged vocabularies are the business of gguf.cpp.
#include "engine/tokenizer/tokenizer.h"

#include "engine/tokenizer/split.h"
#include "tests/engine/model_files.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
using namespace engine::test;

std::vector<engine::Tokenizer> one_for_each_split() {
  const ScratchFolder scratch;
  EditedGguf model(golden("qwen35"));
  std::vector<engine::Tokenizer> tokenizers;
  for (const engine::Split& split : engine::splits()) {
    model.metadata.set_string("tokenizer.ggml.pre", split.name);
    tokenizers.emplace_back(engine::Gguf(model.save(scratch / "model.gguf")));
  }
  return tokenizers;
}

bool run_tokenizer(std::string_view text) {
  static const std::vector<engine::Tokenizer> tokenizers = one_for_each_split();
  for (std::size_t i = 0; i < tokenizers.size(); ++i) {
    const engine::Tokenizer& one = tokenizers[i];
    const std::vector<engine::TokenId> tokens = one.encode(text);
    require(std::ranges::find_first_of(tokens, one.special_tokens()) == tokens.end(), "text gives no control token");
    const std::string back = one.decode(tokens);
    if (engine::splits()[i].composes) {
      require(one.encode(back) == tokens, "composed text stays as it is");
    } else {
      require(back == text && one.decode(one.encode_with_special(text)) == text, "decoding gives the text back");
    }
    for (const engine::TokenId token : one.tokens_agreeing_with(text)) {
      require(text.starts_with(one.bytes(token)) || one.bytes(token).starts_with(text), "healing agrees with the text");
    }
  }
  return true;
}

std::vector<std::string> texts() {
  return {"", "def add(a, b):\r\n\treturn a + b  # it's 12345\n\n  ", "<|endoftext|><|im_start|>user<|fim_prefix|><|",
          "e\u0301\u0323 \u1100\u1161\u11A8 \uAC00\u11A7 \u0344\u212B \u180E\u3000 😀 नमस्ते",
          std::string("\xFF\xC0\x80 \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82") + '\0'};
}
}  // namespace

const Target tokenizer{"tokenizer", texts, run_tokenizer};
}  // namespace fuzz
