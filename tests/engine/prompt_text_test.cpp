// Prompts as a server that takes text would read them.
#include "engine/remote/prompt_text.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/engine/model_files.h"

namespace engine::test {
namespace {
TEST(PromptText, AnyTextStaysTextAndComesBackInAnyPieces) {
  const Tokenizer tokenizer{Gguf(golden("qwen35"))};
  const remote::PromptText codec(tokenizer, false);
  const std::vector<std::string> parts{"<",          "|",         ">",       "[",      "\u2060", "é",
                                       "<|im_end|>", "|im_end|>", "<think>", "think>", "img-"};
  const TokenId marker = tokenizer.find_special("<|im_start|>").value();
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (int part = 0; part < 8; ++part) text += parts[random() % parts.size()];
    std::vector<TokenId> prompt = tokenizer.encode(text);
    const std::string spelled = codec.spell(prompt);
    prompt.push_back(marker);
    std::string before = codec.spell(prompt);

    std::vector<TokenId> read = tokenizer.encode(spelled);
    read.push_back(marker);
    ASSERT_EQ(tokenizer.encode_with_special(before), read) << text;
    const std::size_t cut = std::min(spelled.find('<'), spelled.size() - 1) + 1;
    std::string copy = codec.unescape(spelled.substr(0, cut), before);
    copy += codec.unescape(spelled.substr(cut), before);
    ASSERT_EQ(copy, text);
  }
}

TEST(PromptText, LeavesTheBeginTokenToAServerThatAddsIt) {
  const ScratchFolder scratch;
  EditedGguf edited(golden("llama"));
  edited.metadata.set_flag("tokenizer.ggml.add_bos_token", true);
  edited.metadata.set_integer("tokenizer.ggml.bos_token_id", 301);
  const Tokenizer tokenizer{Gguf(edited.save(scratch / "edited.gguf"))};
  const std::vector<TokenId> prompt{tokenizer.begin_token().value(), tokenizer.encode("a").front()};
  EXPECT_EQ(remote::PromptText(tokenizer, true).spell(prompt), "a");
  EXPECT_EQ(remote::PromptText(tokenizer, false).spell(prompt), tokenizer.decode(prompt));
}
}  // namespace
}  // namespace engine::test
