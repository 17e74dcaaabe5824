// The tokenizer, on the goldens' small vocabulary. bench/tokenizer_check.py compares it with the reference at scale.
#include "engine/tokenizer/tokenizer.h"

#include <gmock/gmock.h>

#include <random>

#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/word_splitter.h"
#include "tests/engine/model_files.h"

namespace engine::test {
namespace {
using testing::ElementsAre;
using testing::UnorderedElementsAre;
using Strings = std::vector<std::string>;

Strings words(std::string_view split, std::string_view text) {
  Strings found;
  WordSplitter(*find_split(split)).for_each_word(text, [&](std::string_view word) { found.emplace_back(word); });
  return found;
}

Strings spelled(const Tokenizer& tokenizer, std::span<const TokenId> tokens) {
  Strings found;
  for (const TokenId token : tokens) found.emplace_back(tokenizer.bytes(token));
  return found;
}

class Tokens : public testing::Test {
 protected:
  Strings pieces(std::string_view text) const { return spelled(qwen, qwen.encode(text)); }
  Tokenizer load_edited() const { return Tokenizer(Gguf(edited.save(scratch / "edited.gguf"))); }

  void set_vocabulary(const Strings& tokens, const Strings& merges) {
    edited.metadata.set_strings("tokenizer.ggml.tokens", tokens);
    edited.metadata.set_integers("tokenizer.ggml.token_type", std::vector<std::int32_t>(tokens.size(), 1));
    edited.metadata.set_strings("tokenizer.ggml.merges", merges);
    edited.metadata.erase("tokenizer.ggml.eos_token_id");
  }

  const Tokenizer qwen{Gguf(golden("qwen35"))};
  ScratchFolder scratch;
  EditedGguf edited{golden("llama")};
};

TEST(Words, FollowEachFamilysPattern) {
  const std::string text = "I'LL  (x)\r\n  1234";
  EXPECT_EQ(words("qwen2", text), (Strings{"I", "'LL", " ", " (", "x", ")\r\n", " ", " ", "1", "2", "3", "4"}));
  EXPECT_EQ(words("smollm", text), (Strings{"I", "'", "LL", " ", " (", "x", ")", "\r\n  ", "1", "2", "3", "4"}));
  EXPECT_EQ(words("llama-bpe", text), (Strings{"I", "'LL", " ", " (", "x", ")\r\n", " ", " ", "123", "4"}));
  EXPECT_EQ(words("dbrx", text), words("llama-bpe", text));
  EXPECT_EQ(words("mellum", text), (Strings{"I", "'", "LL", " ", " (", "x", ")", "\r\n ", " 1234"}));
  EXPECT_EQ(words("seed-coder", text),
            (Strings{"I", "'LL", " ", " (", "x", ")", "\r\n", " ", " ", "1", "2", "3", "4"}));
}

TEST(Splits, AreFoundUnderLlamaCppsOtherNames) {
  const std::pair<const char*, const char*> names[] = {{"deepseek-r1-qwen", "qwen2"}, {"llama3", "llama-bpe"},
                                                       {"llama-v3", "llama-bpe"},     {"mellum2", "smollm"},
                                                       {"starcoder", "smollm"},       {"mellum", "gpt-2"}};
  for (const auto& [alias, name] : names) {
    ASSERT_NE(find_split(alias), nullptr) << alias;
    EXPECT_EQ(find_split(alias)->name, name);
  }
  for (const Split& split : splits()) {
    for (const std::string_view alias : split.aliases) EXPECT_EQ(find_split(alias), &split) << alias;
  }
}

TEST(Words, HoldTheirMarksOnlyInQwen35) {
  EXPECT_THAT(words("qwen35", "हिंदी"), ElementsAre("हिंदी"));
  EXPECT_THAT(words("qwen2", "हिंदी"), ElementsAre("ह", "िं", "द", "ी"));
}

TEST(Words, DoNotTakeTheMongolianVowelSeparatorForASpace) {
  EXPECT_THAT(words("qwen2", "!\u180e!"), ElementsAre("!\u180e!"));
}

TEST(Words, KeepInvalidBytesApart) {
  EXPECT_THAT(words("qwen35", "caf\xE9\xFF x\xE4\xB8"), ElementsAre("caf", "\xE9\xFF", " x", "\xE4\xB8"));
}

TEST(Nfc, ComposesAndOrdersMarks) {
  EXPECT_EQ(to_nfc("cafe\u0301 \u212B \u1112\u1161\u11AB"), "caf\u00E9 \u00C5 \uD55C");
  EXPECT_EQ(to_nfc("\u0301\u0323s\u0307\u0323"), "\u0323\u0301\u1E69");
  EXPECT_EQ(to_nfc("\u0958"), "\u0915\u093C");  // Excluded from composition.
  EXPECT_EQ(to_nfc("\uAC00\u11A7"), "\uAC00\u11A7");
}

TEST_F(Tokens, MergeBestRuleFirstAndThenFromTheLeft) {
  EXPECT_THAT(pieces("def counter(self):\n"), ElementsAre("def", " ", "counter", "(", "self", "):\n"));
  EXPECT_THAT(pieces("       "), ElementsAre("    ", "   "));
  EXPECT_THAT(pieces(""), ElementsAre());
}

TEST_F(Tokens, AreComposedOnlyForQwen) {
  EXPECT_THAT(pieces("e\u0301"), ElementsAre("\u00E9"));
  EXPECT_THAT(load_edited().encode("e\u0301"), ElementsAre('e', 0xCC, 0x81));
}

TEST_F(Tokens, DecodeToTheBytesThatWereEncoded) {
  const Tokenizer tokenizer = load_edited();
  const Strings parts = {" ", "\n", "\r\n", "in", "t", "self", "é", "中", "😀", "'s", "7", "<|im_end|>"};
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string text;
    while (random() % 20 != 0) {
      text += random() % 3 == 0 ? std::string(1, static_cast<char>(random())) : parts[random() % parts.size()];
    }
    EXPECT_EQ(tokenizer.decode(tokenizer.encode(text)), text);
    EXPECT_EQ(tokenizer.decode(tokenizer.encode_with_special(text)), text);
  }
}

TEST_F(Tokens, SurviveLongRuns) {
  for (const char unit : {'a', ' ', '\n', '7', '\xFF'}) {
    const std::string text(300'000, unit);
    EXPECT_TRUE(qwen.decode(qwen.encode(text)) == text) << unit;
  }
}

TEST_F(Tokens, AreSpecialOnlyOnRequest) {
  for (const TokenId token : qwen.special_tokens()) {
    EXPECT_THAT(qwen.encode(qwen.bytes(token)), testing::Not(testing::Contains(token)));
    EXPECT_EQ(qwen.find_special(qwen.bytes(token)), token);
  }
  EXPECT_THAT(spelled(qwen, qwen.encode_with_special("<<|im_end|><think>def<|")),
              ElementsAre("<", "<|im_end|>", "<think>", "def", "<", "|"));
  for (const char* spelling : {"", "def", "<think", "<think>x"}) EXPECT_EQ(qwen.find_special(spelling), std::nullopt);
}

TEST_F(Tokens, AreSpecialForGranitesMarkers) {
  const Tokenizer granite{Gguf(golden("granite"))};
  for (const char* marker : {"<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>", "<|filename|>",
                             "<|reponame|>", "<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"}) {
    EXPECT_NE(granite.find_special(marker), std::nullopt) << marker;
    EXPECT_GT(granite.encode(marker).size(), 1) << marker;
  }
  EXPECT_THAT(spelled(granite, granite.end_tokens()), ElementsAre("<|end_of_text|>"));
  EXPECT_EQ(granite.begin_token(), std::nullopt);
}

TEST_F(Tokens, AreSpecialForAMarkerThatTheFileCallsNormal) {
  const Strings markers = {"<fim_suffix>", "<filename>", "<[fim-suffix]>", "<|fim_prefix|>", "<[end▁of▁sentence]>"};
  Strings tokens = markers;
  tokens.insert(tokens.end(), {"<|>", "<[]>"});
  set_vocabulary(tokens, {});
  const Tokenizer tokenizer = load_edited();
  EXPECT_EQ(spelled(tokenizer, tokenizer.special_tokens()), markers);
  EXPECT_EQ(tokenizer.find_special("<[fim-suffix]>"), 2);
  EXPECT_THAT(spelled(tokenizer, tokenizer.end_tokens()), ElementsAre("<[end▁of▁sentence]>"));
}

TEST_F(Tokens, BeginAsEachFamilyNeeds) {
  edited.metadata.set_integer("tokenizer.ggml.bos_token_id", 301);
  const auto begin_token = [&](const char* split) {
    edited.metadata.set_string("tokenizer.ggml.pre", split);
    return load_edited().begin_token();
  };
  edited.metadata.set_flag("tokenizer.ggml.add_bos_token", false);
  EXPECT_EQ(begin_token("llama3"), std::nullopt);
  EXPECT_EQ(begin_token("seed-coder"), 301);
  edited.metadata.erase("tokenizer.ggml.add_bos_token");
  EXPECT_EQ(begin_token("llama3"), 301);
  EXPECT_EQ(begin_token("mellum"), std::nullopt);
}

TEST_F(Tokens, AreNeverMergedIntoASpecialOne) {
  set_vocabulary({"a", "b", "ab"}, {"a b"});
  edited.metadata.set_integers("tokenizer.ggml.token_type", {1, 1, 3});
  EXPECT_THAT(load_edited().encode("ab"), ElementsAre(0, 1));
}

TEST_F(Tokens, MergeAcrossAByteThatHasNoToken) {
  set_vocabulary({"a", "b", "ab"}, {"a b"});
  EXPECT_THAT(load_edited().encode("axb?"), ElementsAre(2));
}

TEST_F(Tokens, AreWholeKnownWordsOnlyForLlama3) {
  set_vocabulary({"a", "b", "ab"}, {});
  EXPECT_THAT(load_edited().encode("ab"), ElementsAre(0, 1));
  edited.metadata.set_string("tokenizer.ggml.pre", "llama-bpe");
  EXPECT_THAT(load_edited().encode("ab"), ElementsAre(2));
}

TEST_F(Tokens, HaveTheRolesThatTheFileGives) {
  EXPECT_THAT(spelled(qwen, qwen.end_tokens()), ElementsAre("<|im_end|>", "<|endoftext|>"));
  EXPECT_THAT(qwen.unused_tokens(), ElementsAre(314, 315, 316, 317, 318, 319));
  EXPECT_EQ(qwen.bytes(319), "");
  EXPECT_THAT([&] { return qwen.bytes(320); }, is_refused("there is no token 320"));
  edited.metadata.set_integer("tokenizer.ggml.bos_token_id", 301);
  EXPECT_EQ(load_edited().begin_token(), std::nullopt);
  edited.metadata.set_flag("tokenizer.ggml.add_bos_token", true);
  EXPECT_EQ(load_edited().begin_token(), 301);
}

TEST_F(Tokens, AgreeWithAHalfTypedWord) {
  EXPECT_THAT(spelled(qwen, qwen.tokens_agreeing_with("cou")),
              UnorderedElementsAre("c", "co", "coun", "count", "counter"));
  EXPECT_THAT(qwen.tokens_agreeing_with("<"), ElementsAre('<'));
  EXPECT_THAT(spelled(qwen, qwen.tokens_agreeing_with("\xC3")), UnorderedElementsAre("\xC3", "é"));
  EXPECT_EQ(qwen.tokens_agreeing_with("").size(), 300);
}

TEST_F(Tokens, AreRefusedFromAnUnsupportedOrDamagedFile) {
  const auto load = [&] { load_edited(); };
  edited.metadata.set_integer("tokenizer.ggml.eos_token_id", 320);
  EXPECT_THAT(load, is_refused("'tokenizer.ggml.eos_token_id' is 320"));
  edited.metadata.erase("tokenizer.ggml.merges");
  EXPECT_THAT(load, is_refused("lacks the key 'tokenizer.ggml.merges'"));
  edited.metadata.set_integers("tokenizer.ggml.token_type", {1});
  EXPECT_THAT(load, is_refused("one type for each token"));
  edited.metadata.set_string("tokenizer.ggml.pre", "tekken");
  EXPECT_THAT(load, is_refused("pre-tokenizer 'tekken'; choose a model that uses one of qwen35"));
  edited.metadata.set_string("tokenizer.ggml.model", "llama");
  EXPECT_THAT(load, is_refused("byte-level BPE"));
}
}  // namespace
}  // namespace engine::test
