// Each family's prompts, against the forms that its makers publish.
#include "completion/prompt/family.h"

#include "completion/chat/chat_format.h"
#include "completion/prompt/format.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
class Families : public testing::Test {
 protected:
  // The tiny Granite's vocabulary, with other spellings in place of its markers. The first ends a text.
  engine::Tokenizer with_markers(const std::vector<std::string>& markers) {
    engine::test::EditedGguf model(engine::test::golden("granite"));
    const std::vector<std::string_view> spellings = *model.original.strings("tokenizer.ggml.tokens");
    std::vector<std::string> tokens(spellings.begin(), spellings.end());
    const engine::Tokenizer granite(model.original);
    for (std::size_t index = 0; const engine::TokenId token : granite.special_tokens()) {
      tokens[token] = index < markers.size() ? markers[index] : fmt::format("<|unused_{}|>", index);
      ++index;
    }
    model.metadata.set_strings("tokenizer.ggml.tokens", tokens);
    return engine::Tokenizer(engine::Gguf(model.save(scratch_ / "model.gguf")));
  }

  static std::string infill_of(const engine::Tokenizer& tokenizer, Order order) {
    const Format format(tokenizer, {.architecture = "llama"}, "shop", order);
    const Infill infill = format.infill("main.py", "", "BEFORE", "AFTER");
    return tokenizer.decode(format.opening()) + tokenizer.decode(format.other_file("tax.py", "OTHER\n")) +
           tokenizer.decode(infill.before_tail) + "TAIL" + tokenizer.decode(infill.after_tail);
  }

 private:
  engine::test::ScratchFolder scratch_;
};

TEST_F(Families, GraniteHasItsOwnFileMarkersAndTurns) {
  const engine::Tokenizer tokenizer = golden_tokenizer("granite");
  EXPECT_EQ(infill_of(tokenizer, Order::tail),
            "<|reponame|>shop\n<|filename|>tax.py\nOTHER\n\n<|filename|>main.py\n"
            "<|fim_prefix|>BEFORE<|fim_suffix|>AFTER<|fim_middle|>TAIL");
  const ChatFormat chat({.name = "Granite 4.0 350m", .architecture = "granite"}, tokenizer);
  EXPECT_EQ(
      tokenizer.decode(chat.system("S")) + tokenizer.decode(chat.user("U")) + tokenizer.decode(chat.assistant_start()),
      "<|start_of_role|>system<|end_of_role|>S<|end_of_text|>\n<|start_of_role|>user<|end_of_role|>U<|end_of_text|>\n"
      "<|start_of_role|>assistant<|end_of_role|>");
  EXPECT_FALSE(is_instruct({.name = "Granite 4.0 350m Base", .architecture = "granite"}, tokenizer));
}

TEST_F(Families, MellumAndSeedCoderTakeTheSuffixFirst) {
  const engine::Tokenizer mellum =
      with_markers({"<|endoftext|>", "<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<filename>"});
  EXPECT_EQ(infill_of(mellum, Order::psm),
            "<filename>tax.py\nOTHER\n\n<filename>main.py\n<fim_suffix>AFTER<fim_prefix>BEFORETAIL<fim_middle>");
  EXPECT_EQ(infill_of(mellum, Order::tail),
            "<filename>tax.py\nOTHER\n\n<filename>main.py\n<fim_suffix>AFTER<fim_prefix>BEFORE<fim_middle>TAIL");
  const engine::Tokenizer seed_coder =
      with_markers({"<[end▁of▁sentence]>", "<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>"});
  EXPECT_EQ(infill_of(seed_coder, Order::psm),
            "# tax.py\nOTHER\n\n<[fim-suffix]>AFTER<[fim-prefix]># main.py\nBEFORETAIL<[fim-middle]>");
}

TEST_F(Families, InfillMarkersNeedNoFileMarkers) {
  EXPECT_EQ(
      infill_of(with_markers({"<|endoftext|>", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"}), Order::tail),
      "# tax.py\nOTHER\n\n<|fim_prefix|># main.py\nBEFORE<|fim_suffix|>AFTER<|fim_middle|>TAIL");
}

TEST_F(Families, LeftToRightUsesNoMarker) {
  EXPECT_EQ(infill_of(golden_tokenizer("granite"), Order::left_to_right), "# tax.py\nOTHER\n\n# main.py\nBEFORETAIL");
}

TEST_F(Families, AQwenCoderBaseWithTheEndTokenOfATurnIsNoInstructModel) {
  const engine::Tokenizer tokenizer = golden_tokenizer("qwen2");
  ASSERT_EQ(tokenizer.end_tokens().front(), tokenizer.find_special("<|im_end|>"));
  for (const char* name : {"Qwen2.5 Coder 3B", "Qwen2.5-Coder-0.5B", "qwen2.5-coder-1.5b-q8_0", "Qwen2.5 7B"}) {
    EXPECT_FALSE(is_instruct({.name = name, .architecture = "qwen2"}, tokenizer)) << name;
  }
  EXPECT_TRUE(is_instruct({.name = "Qwen2.5 Coder 3B Instruct", .architecture = "qwen2"}, tokenizer));
}
}  // namespace
}  // namespace completion::test
