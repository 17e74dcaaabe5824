// The priority and checkpoints of a client's own prompt, and the text that its tokens become.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "completion/raw/raw_job.h"
#include "completion/raw/raw_reader.h"
#include "completion/text.h"
#include "tests/completion/scripted_engine.h"

namespace completion::test {
namespace {
using engine::Priority;
using Ids = std::vector<engine::TokenId>;

TEST(RawJob, IsTypingOnlyIfItWillBeOverSoon) {
  ScriptedEngine engine;
  const auto priority = [&](const RawRequest& request) { return make_raw_job(engine, request).job.priority; };
  EXPECT_EQ(priority({.input = TextInput{"a"}, .max_tokens = 256}), Priority::typing);
  EXPECT_EQ(priority({.input = TextInput{"a"}, .max_tokens = 257}), Priority::chat);
  EXPECT_EQ(priority({.input = FillInput{"a", "b"}}), Priority::typing);
  EXPECT_EQ(priority({.input = TextInput{"a<|fim_suffix|>b", true}}), Priority::typing);
  EXPECT_EQ(priority({.input = ChatInput{{{ChatInput::Role::user, "a"}}}, .max_tokens = 1}), Priority::chat);
  EXPECT_EQ(priority({.input = TextInput{"a"}, .max_tokens = 1, .priority = Priority::background}),
            Priority::background);

  const RawRequest long_prompt{.input = Ids(1025, 1), .max_tokens = 0};
  EXPECT_EQ(priority(long_prompt), Priority::chat);
  engine::run(engine, make_raw_job(engine, long_prompt).job);
  EXPECT_EQ(priority(long_prompt), Priority::typing);
}

TEST(RawJob, SamplesAsTheModelAdvisesExceptForInfill) {
  ScriptedEngine engine;
  engine.model.architecture = "qwen35moe";
  engine.model.sampling = {.temperature = 0.5F, .repetition_penalty = 1.25F};
  const auto sampling = [&](const RawRequest& request) { return make_raw_job(engine, request).job.sampling; };
  using testing::FieldsAre;
  const ChatInput thinking{{{ChatInput::Role::user, "a"}}, true};
  EXPECT_THAT(sampling({.input = thinking, .seed = 7}), FieldsAre(0.5F, 0.95F, 20, 7, 0, 0, 0, 1.25F));
  EXPECT_THAT(sampling({.input = ChatInput{thinking.messages}, .sampling = {.top_k = 0, .presence_penalty = 1.5F}}),
              FieldsAre(0.7F, 0.8F, std::nullopt, 0, 0, 1.5F, 0, 1));
  const auto greedy = FieldsAre(0, 1, std::nullopt, 0, 0, 0, 0, 1);
  EXPECT_THAT(sampling({.input = thinking, .sampling = {.temperature = 0}}), greedy);
  EXPECT_THAT(sampling({.input = FillInput{"a", "b"}}), greedy);
  EXPECT_THAT(sampling({.input = TextInput{"a", false, true}}), greedy);
  EXPECT_THAT(sampling({.input = TextInput{"<|fim_prefix|>a<|fim_suffix|>b<|fim_middle|>", true}}), greedy);
}

TEST(RawJob, MarksRoundPositionsAndSavesNone) {
  const ScriptedEngine engine;
  const RawJob raw = make_raw_job(engine, {.input = Ids(20'000, 1)});
  std::vector<std::size_t> positions;
  for (const engine::Checkpoint& checkpoint : raw.job.prompt.checkpoints) {
    positions.push_back(checkpoint.position);
    EXPECT_FALSE(checkpoint.saved);
  }
  EXPECT_THAT(positions, testing::ElementsAre(8192, 16384, 19456, 19968));
}

TEST(RawJob, StopsCountingAPromptThatIsFarTooLong) {
  ScriptedEngine engine;
  engine.model.context_tokens = 8192;
  const std::string text(8 << 20, 'x');
  const std::vector<ChatInput::Message> turns(5000, {ChatInput::Role::user, ""});
  for (const RawRequest& request :
       {RawRequest{.input = TextInput{text}}, RawRequest{.input = FillInput{text, "a"}},
        RawRequest{.input = FillInput{"a", text}}, RawRequest{.input = ChatInput{{{ChatInput::Role::user, text}}}},
        RawRequest{.input = ChatInput{turns}}}) {
    EXPECT_THAT([&] { return make_raw_job(engine, request); },
                testing::ThrowsMessage<PromptTooLong>(testing::HasSubstr("has over 10240")));
  }

  std::string long_tokens;
  for (int count = 0; count < 8000; ++count) long_tokens += "<|endoftext|>";
  EXPECT_EQ(make_raw_job(engine, {.input = TextInput{long_tokens, true}}).job.prompt.tokens.size(), 8000);
}

std::string text_from(const std::vector<std::string>& pieces, std::size_t least) {
  std::string text;
  for (std::size_t count = least + *rc::gen::inRange(0, 4); count > 0; --count) text += *rc::gen::elementOf(pieces);
  return text;
}

TEST(RawJob, SpellsEveryByteOnBothSidesOfTheCursorOnce) {
  const ScriptedEngine engine;
  const std::vector<std::string> pieces{"\n", "\n\n\n\n", "retur", " ", "é", "😀", std::string(700, 'x')};
  EXPECT_TRUE(rc::check([&] {
    const std::string prefix = text_from(pieces, *rc::gen::inRange(0, 9));
    const engine::Job job = make_raw_job(engine, {.input = FillInput{prefix, "after"}}).job;
    std::string spelled = engine.tokenizer().decode(job.prompt.tokens) + job.healing;
    const std::string middle = "<|fim_suffix|>after<|fim_middle|>";
    const std::size_t anchor = spelled.find(middle);
    RC_ASSERT(valid_utf8_prefix(spelled).size() == spelled.size());
    RC_ASSERT(spelled.erase(anchor, middle.size()) == "<|fim_prefix|>" + prefix);
    RC_ASSERT(job.prompt.checkpoints.back().position <= job.prompt.tokens.size());
  }));
}

TEST(RawReader, SendsWholeCharactersUpToTheStopString) {
  const engine::Tokenizer tokenizer = golden_tokenizer();
  const std::vector<std::string> pieces{"re", "turn", "n", " ", "é", "😀"};
  EXPECT_TRUE(rc::check([&] {
    const std::string healing = text_from(pieces, 0);
    const std::string text = text_from(pieces, 12);
    const std::string stop = text_from(pieces, 1);
    RawReader reader(tokenizer, {.job = {.healing = healing}}, {stop});
    std::string sent;
    for (const engine::TokenId token : tokenizer.encode(healing + text)) {
      const bool wants_more = reader.read(token, 0);
      const std::string news = reader.take().text;
      RC_ASSERT(valid_utf8_prefix(news) == news);
      sent += news;
      if (!wants_more) break;
    }
    reader.finish();
    RC_ASSERT(sent + reader.take().text == text.substr(0, text.find(stop)));
    RC_ASSERT(reader.has_stopped() == (text.find(stop) != std::string::npos));
  }));
}

TEST(RawReader, ReplacesBytesThatBelongToNoCharacter) {
  const engine::Tokenizer tokenizer = golden_tokenizer();
  RawReader reader(tokenizer, {}, {});
  for (const engine::TokenId byte : {0xFF, 0x61, 0xCE, 0xBC, 0xCE}) reader.read(byte, 0);
  reader.finish();
  EXPECT_EQ(reader.take().text, "\uFFFDaμ\uFFFD");
}
}  // namespace
}  // namespace completion::test
