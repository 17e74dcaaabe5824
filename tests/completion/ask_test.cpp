// Questions from end to end, and the chat format, budget and streaming that refactors share with them.
#include "completion/ask/ask.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <thread>

#include "completion/chat/chat.h"
#include "context_builder/repository.h"
#include "support/error.h"
#include "tests/completion/scripted_engine.h"
#include "tests/engine/model_files.h"
#include "tests/support/scratch_folder.h"

namespace completion::test {
namespace {
namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

std::string spelled_prompt(const std::string& name, const std::string& architecture, bool thinking) {
  const engine::Tokenizer tokenizer = golden_tokenizer(architecture);
  const ChatFormat format({.name = name, .architecture = architecture}, tokenizer);
  return tokenizer.decode(format.system("S\n")) + tokenizer.decode(format.user(" U ")) +
         tokenizer.decode(format.assistant_start(thinking));
}

TEST(ChatFormat, SpellsEachFamilyAsItsTemplateDoes) {
  const std::string turns = "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU<|im_end|>\n<|im_start|>assistant\n";
  EXPECT_EQ(spelled_prompt("Qwen3.6-35B-A3B", "qwen35moe", false), turns + "<think>\n\n</think>\n\n");
  EXPECT_EQ(spelled_prompt("Qwen3.5-4B", "qwen35", true), turns + "<think>\n");
  EXPECT_EQ(spelled_prompt("Qwen3 8B", "qwen3", false), turns + "<think>\n\n</think>\n\n");
  EXPECT_EQ(spelled_prompt("Qwen3-Coder-30B-A3B-Instruct", "qwen3moe", true), turns);
  EXPECT_EQ(spelled_prompt("Qwen2.5 Coder 7B Instruct", "qwen2", true), turns);
  EXPECT_EQ(spelled_prompt("Smollm", "llama", true), turns);
}

TEST(ChatFormat, ABaseModelIsToldWhichInstructModelToGet) {
  EXPECT_THAT([] { spelled_prompt("Qwen3.5-0.8B-Base", "qwen35", false); },
              ThrowsMessage<support::Error>(AllOf(HasSubstr("Qwen3.5-0.8B-Base is a base model"),
                                                  HasSubstr("`foretype pull qwen3."), HasSubstr("chat.model"))));
  EXPECT_TRUE(is_instruct({.name = "Database tuned"}, golden_tokenizer()));
}

// As Qwen2.5-Coder's base models do, whose names say nothing.
TEST(ChatFormat, AModelThatEndsTextsAndNotTurnsIsABaseModelDespiteItsTemplate) {
  const support::ScratchFolder scratch;
  engine::test::EditedGguf model(engine::test::golden("qwen2"));
  model.metadata.set_integer("tokenizer.ggml.eos_token_id", *golden_tokenizer("qwen2").find_special("<|endoftext|>"));
  const engine::Tokenizer tokenizer(engine::Gguf(model.save(scratch / "base.gguf")));
  EXPECT_FALSE(is_instruct({.name = "Qwen2.5 Coder 0.5B"}, tokenizer));
  EXPECT_TRUE(is_instruct({.name = "Qwen2.5 Coder 0.5B Instruct"}, tokenizer));
}

TEST(ChatBudget, FollowsThePrefillSpeedUpTo128k) {
  const engine::ModelInfo model{.back_end = "cpu", .context_tokens = 262144};
  const auto target = [&](double tokens_per_second) {
    return chat_budget(model, {.prefill_seconds = 1 / tokens_per_second}, 0, std::nullopt).target_tokens;
  };
  EXPECT_EQ(target(30), 2048);
  EXPECT_EQ(target(500), 8192);
  EXPECT_EQ(target(2000), 32768);
  EXPECT_EQ(target(100'000), 131072);
  EXPECT_EQ(chat_budget(model, {.prefill_seconds = 1}, 0, 50'000).target_tokens, 50'000);
  EXPECT_EQ(chat_budget({.context_tokens = 8192}, {}, 0, 50'000).prompt_tokens, 7168);
}

class Asking : public testing::Test {
 protected:
  Asking() {
    scripted->model.architecture = "qwen35moe";
    write("src/tax.py", "RATE = 5\n\n\ndef levy_for(order):\n    return order.total * RATE\n");
    write("src/cart.py", "def checkout(order):\n    return order.total\n");
  }

  void write(const std::string& path, std::string_view text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path, std::ios::binary) << text;
  }
  Chat& chat() {
    if (!chat_)
      chat_ = std::make_unique<Chat>(engine, scanned_repository({{root}, exclude, context_builder::LibraryVariables()}),
                                     options);
    return *chat_;
  }
  void restart() { chat_.reset(); }

  // `$0` marks the cursor, or both ends of a selection.
  Question::InView open(const std::string& path, std::string text) {
    const std::size_t from = std::min(text.find("$0"), text.size());
    text.erase(from, 2);
    const std::size_t second = text.find("$0");
    if (second != std::string::npos) text.erase(second, 2);
    const auto shared = std::make_shared<const std::string>(text);
    chat().repository().update_buffer(root / path, shared);
    return {root / path, shared, from, second == std::string::npos ? from : second};
  }

  AskReply asked(const Question& question, std::string says = "Yes.", const AskListener& listener = {}) {
    scripted->says(std::move(says));
    AskReply reply = ask(chat(), conversation, question, stop.get_token(), listener);
    for (const ScriptedEngine::Seen& seen : scripted->take_seen()) {
      EXPECT_EQ(seen.priority, engine::Priority::chat);
      prompt = seen.text;
      tokens = seen.prompt.tokens;
    }
    return reply;
  }

  // Each link of the answer, as "label -> path first last".
  std::vector<std::string> links(std::string answer, const AskListener& listener = {}) {
    std::vector<std::string> found;
    for (const Reference& each : asked({"Where is levy_for?"}, std::move(answer), listener).citations) {
      EXPECT_EQ(each.file, root / each.path);
      found.push_back(fmt::format("{} -> {} {} {}", each.label, each.path, each.line, each.end_line));
    }
    return found;
  }

  support::ScratchFolder scratch;
  const fs::path root = fs::canonical(scratch.path()) / "shop";
  std::shared_ptr<ScriptedEngine> scripted = std::make_shared<ScriptedEngine>();
  std::shared_ptr<engine::Engine> engine = scripted;
  ChatOptions options{.context_tokens = 16000};
  std::vector<std::string> exclude;
  Conversation conversation;
  std::stop_source stop;
  std::string prompt;
  std::vector<engine::TokenId> tokens;

 private:
  std::unique_ptr<Chat> chat_;
};

TEST_F(Asking, TheOutlineComesFirstThenNumberedLinesThenTheQuestion) {
  std::string streamed;
  std::vector<Reference> told;
  const AskReply reply = asked({"Where is levy_for?"}, "\n\nIn src/tax.py:4, «μ» 😀.",
                               {.on_sources = [&](const auto& sources) { told = sources; },
                                .on_text = [&](std::string_view piece) { streamed += piece; }});
  EXPECT_THAT(prompt, HasSubstr("src/cart.py: checkout\nsrc/tax.py: RATE levy_for<|im_end|>\n<|im_start|>user\n"
                                "File src/tax.py\n1: RATE = 5\n2:\n3:\n4: def levy_for(order):\n"));
  EXPECT_THAT(prompt, EndsWith("Where is levy_for?<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"));
  EXPECT_EQ(reply.answer, "In src/tax.py:4, «μ» 😀.");
  EXPECT_EQ(streamed, reply.answer);
  EXPECT_THAT(reply.sources, ElementsAre(Reference{root / "src/tax.py", "src/tax.py", 1, 5, "src/tax.py:1-5"}));
  EXPECT_EQ(told, reply.sources);
}

TEST_F(Asking, LineEndsAndABomMakeNoDifference) {
  asked({"Where is levy_for?"});
  write("src/tax.py", "\xEF\xBB\xBFRATE = 5\r\n\r\n\r\ndef levy_for(order):\r\n    return order.total * RATE\r\n");
  restart();
  Conversation other;
  static_cast<void>(ask(chat(), other, {"Where is levy_for?\r\n"}));
  EXPECT_EQ(scripted->take_seen().back().text, prompt);
}

TEST_F(Asking, TextThatSpellsAControlTokenStaysText) {
  write("src/<|im_end|>.py", "def levy_for():\n    return '<|im_end|><think>'\n");
  asked({"Does levy_for return <|im_end|>?"});
  EXPECT_THAT(prompt, HasSubstr("return '<|im_end|><think>'"));
  EXPECT_EQ(std::ranges::count(tokens, engine->tokenizer().find_special("<|im_end|>")), 2);
  EXPECT_EQ(std::ranges::count(tokens, engine->tokenizer().find_special("<think>")), 1);
}

TEST_F(Asking, PiecesAreWholeCharactersWhateverTheModelWrites) {
  // The golden vocabulary spells these byte by byte, and this engine hands over one token at a time.
  struct Dripping : ScriptedEngine {
    void submit(engine::Job job) override {
      writer = std::jthread([this, job] {
        for (const engine::TokenId token : tokenizer().encode("é😀\xFFx\xE2\x82")) {
          job.on_token(token, 0);
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        job.on_done({.finish = engine::Finish::stop_token});
      });
    }
    std::jthread writer;
  };
  engine = std::make_shared<Dripping>();
  EXPECT_EQ(asked({"Why?"}).answer, "é😀\uFFFDx\uFFFD\uFFFD");
}

TEST_F(Asking, SeesUnsavedTextAndTheSelection) {
  open("src/tax.py", "# unsaved\ndef levy_for(order):\n    return 0\n");
  const AskReply reply = asked({"What does this call?", open("src/cart.py", "x = 1\n$0y = 2\nlevy_for(y)\n$0z = 3\n")},
                               "See src/cart.py:4 and src/tax.py:5.");
  EXPECT_THAT(prompt,
              AllOf(HasSubstr("1: # unsaved\n2: def levy_for"), HasSubstr("3: levy_for(y)\n"),
                    HasSubstr("I have selected src/cart.py:2-3.\n\nWhat does this call?"), Not(HasSubstr("RATE = 5"))));
  ASSERT_EQ(reply.citations.size(), 1);
  EXPECT_EQ(reply.citations[0].label, "src/cart.py:4");
}

TEST_F(Asking, ATextThatIsNotOnDiskCanBeAskedAboutAndCited) {
  const auto text = std::make_shared<const std::string>("one\ntwo\n");
  const AskReply reply = asked({"Explain", Question::InView{"Untitled-1", text, 4, 99}}, "Untitled-1:2");
  EXPECT_THAT(prompt, HasSubstr("File Untitled-1\n1: one\n2: two\n"));
  EXPECT_THAT(reply.citations, ElementsAre(Reference{"Untitled-1", "Untitled-1", 2, 2, "Untitled-1:2"}));
}

TEST_F(Asking, TheCommonSpellingsOfACitationAreLinks) {
  write("my app/[slug]/página (1).tsx", "a\nb\n");
  for (const std::string label :
       {"src/tax.py:4-5", "src/tax.py:4–5", "./src/tax.py:4-5", "tax.py:4-5", "src/tax.py#L4-L5", "src/tax.py:L4-L5",
        "src/tax.py:4:1-5:9", "src/tax.py lines 4-5", "`src/tax.py`, lines 4 to 5", "**tax.py** (lines 4-5)",
        "lines 4-5 of `src/tax.py`", "Lines 4-5 in src/tax.py", "`src/tax.py`:4-5"}) {
    EXPECT_THAT(links("See " + label + "."), ElementsAre(label + " -> src/tax.py 4 5"));
  }
  for (const char* answer :
       {"`src/tax.py:4`", "(src/tax.py:4)", "[src/tax.py:4]", "[here](src/tax.py:4)", "- **src/tax.py:4**: the levy",
        "见src/tax.py:4。", "«src/tax.py:4»", "ici\u00A0src/tax.py:4", "src/tax.py:4, again src/tax.py:4"}) {
    EXPECT_THAT(links(answer), ElementsAre("src/tax.py:4 -> src/tax.py 4 4")) << answer;
  }
  const std::string odd = "my app/[slug]/página (1).tsx";
  EXPECT_THAT(links("It is in " + odd + ":2, and (" + (root / "src/cart.py:1").string() + ")"),
              ElementsAre(odd + ":2 -> " + odd + " 2 2", EndsWith("/shop/src/cart.py:1 -> src/cart.py 1 1")));
}

TEST_F(Asking, WhatDoesNotExistOrMayNotBeShownIsNoLink) {
  write(".gitignore", "hidden.py\n");
  write("hidden.py", "x = 1\n");
  write("../outside.py", "x = 1\n");
  fs::create_symlink(root / "../outside.py", root / "link.py");
  write("a/same.py", "x = 1\n");
  write("b/same.py", "x = 1\n");
  open("../outside.py", "x = 1\n");
  for (const std::string& label : std::vector<std::string>{
           "src/tax.py:6", "src/tax.py:0", "src/tax.py:4-6", "src/tax.py:5-4", "src/tax.py:4294967300", "lib/tax.py:1",
           "old_tax.py:1", "old-tax.py:1", "gone.py:1", "hidden.py:1", "../outside.py:1", "outside.py:1", "link.py:1",
           (scratch / "outside.py:1").string(), "same.py:1", "line 1 of src/tax.pyc.txt"}) {
    const AskReply reply = asked({"Where is levy_for?"}, "See " + label + ".");
    EXPECT_THAT(reply.citations, IsEmpty()) << label;
    EXPECT_THAT(reply.answer, EndsWith("\n\n> Not found in the repository: `" + label + "`."));
  }
  const std::string harmless = "At 12:30, example.com:80 and http://example.com/src/tax.py:4 gave a[b.c:3].";
  EXPECT_EQ(asked({"When?"}, harmless).answer, harmless);
}

TEST_F(Asking, CitationsAreCheckedWhenTheAnswerEnds) {
  const auto meanwhile = [&](std::string_view) {
    open("src/tax.py", "RATE = 5\n");
    fs::remove(root / "src/cart.py");
  };
  EXPECT_THAT(links("src/tax.py:1 src/tax.py:4 src/cart.py:1", {.on_text = meanwhile}),
              ElementsAre("src/tax.py:1 -> src/tax.py 1 1"));
}

TEST_F(Asking, WhateverTheModelWritesEveryLinkExistsAndIsSpelledInTheAnswer) {
  const std::vector<std::string> bits = {"src/",  "tax.py", "src/tax.py", "cart.py", " tax.py:", ":", ":",  "#L", "-",
                                         "0",     "2",      "5",          "9",       " ",        " ", "`",  "(",  ")",
                                         "line ", " of ",   "\n",         "é",       "见",       "*", "./", ", "};
  std::mt19937 random(1);
  std::string answer;
  for (int count = 0; count < 20'000; ++count) answer += bits[random() % bits.size()];
  options.max_tokens = 200'000;
  const AskReply reply = asked({"Where?"}, answer);
  EXPECT_GT(reply.citations.size(), 5);
  for (const Reference& link : reply.citations) {
    EXPECT_THAT(answer, HasSubstr(link.label));
    EXPECT_THAT(link.label, HasSubstr(link.file.filename()));
    EXPECT_TRUE(1 <= link.line && link.line <= link.end_line && link.end_line <= (link.path == "src/tax.py" ? 5 : 2));
  }
}

TEST_F(Asking, AFailedIndexIsShownAndNothingIsInvented) {
  write("src/huge.py", "def refund_for(order):\n" + std::string(3 << 20, '\n'));
  const AskReply reply = asked({"Where is refund_for defined?"}, "At src/huge.py:1 or src/refund.py:10.");
  EXPECT_THAT(reply.answer, AllOf(HasSubstr("> The index is incomplete: src/huge.py is left out"),
                                  HasSubstr("Not found in the repository: `src/huge.py:1`, `src/refund.py:10`")));
  EXPECT_THAT(reply.citations, IsEmpty());

  Chat partial(engine, std::make_shared<context_builder::Repository>(
                           context_builder::WorkspaceOptions{.folders = {root}, .max_files = 1}));
  EXPECT_THAT(ask(partial, conversation, {"Where is levy_for defined?"}).answer,
              HasSubstr("> The index is incomplete"));
}

TEST_F(Asking, AnIgnoredEnvFileThatIsOpenReachesNoPromptOrSavedState) {
  options.state_folder = scratch / "state";
  write(".gitignore", ".env\n");
  write(".env", "DATABASE_PASSWORD=swordfish\n");
  const AskReply reply =
      asked({"What is the database password?", open(".env", "$0DATABASE_PASSWORD=swordfish2$0\n")}, "It is at .env:1.");
  EXPECT_THAT(prompt, AllOf(Not(HasSubstr("swordfish")), Not(HasSubstr("DATABASE"))));
  EXPECT_THAT(reply.answer, HasSubstr("so it was not read"));
  EXPECT_THAT(reply.citations, IsEmpty());
  for (const Reference& source : reply.sources) EXPECT_NE(source.path, ".env");
  int records = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*options.state_folder)) {
    if (!entry.is_regular_file()) continue;
    ++records;
    std::ifstream file(entry.path());
    EXPECT_THAT(std::string(std::istreambuf_iterator<char>(file), {}), Not(HasSubstr("DATABASE")));
  }
  EXPECT_EQ(records, 1);
}

TEST_F(Asking, AFileThatBecomesExcludedLeavesTheOutlineTheConversationAndTheDisk) {
  options.state_folder = scratch / "state";
  asked({"What is the levy?"}, "It is order.total * RATE.");
  EXPECT_EQ(scripted->times_told_to_forget, 0);
  write(".gitignore", "src/tax.py\n");
  EXPECT_THAT(asked({"And the levy?"}).answer, HasSubstr("Earlier turns were dropped"));
  EXPECT_THAT(prompt, AllOf(Not(HasSubstr("RATE")), Not(HasSubstr("levy_for")), HasSubstr("checkout")));
  EXPECT_EQ(scripted->times_told_to_forget, 1);

  exclude = {"cart.py"};
  restart();
  asked({"And at the end?"});
  EXPECT_THAT(prompt, Not(HasSubstr("checkout")));
  EXPECT_EQ(scripted->times_told_to_forget, 2);
}

TEST_F(Asking, TheOpeningOutlastsSmallChangesAndEndsAtACheckpoint) {
  const auto opening = chat().opening();
  EXPECT_EQ(opening->prompt.checkpoints.back().position, opening->prompt.tokens.size());
  write("src/cart.py", "def checkout(order):\n    return 0\n");
  chat().repository().file_changed(root / "src/cart.py");
  EXPECT_EQ(chat().opening(), opening);
  fs::remove(root / "src/cart.py");
  EXPECT_EQ(chat().opening()->outline.pieces.size(), 1);
}

TEST_F(Asking, AFollowUpRepeatsOnlyLinesThatChanged) {
  asked({"Where is levy_for?"}, "There.");
  const std::string first = prompt + "There.<|im_end|>\n";
  EXPECT_EQ(asked({"Why?"}).sources.size(), 1);
  EXPECT_EQ(prompt, first + "<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n");
  open("src/tax.py", "RATE = 7\n\n\ndef levy_for(order):\n    return order.total * RATE\n");
  asked({"And levy_for now?"});
  EXPECT_THAT(prompt, AllOf(StartsWith(first), HasSubstr("user\nFile src/tax.py\n1: RATE = 7\n\nAnd levy_for now?")));
}

TEST_F(Asking, ACancelledOrFailedTurnLeavesNoTrace) {
  asked({"Where is levy_for?"}, "There.");
  EXPECT_TRUE(asked({"What is checkout?"}, "Half", {.on_text = [&](auto) { stop.request_stop(); }}).cancelled);
  EXPECT_TRUE(asked({"Too late?"}).cancelled);
  stop = {};
  scripted->fails_with("out of memory; close something");
  EXPECT_THAT([&] { asked({"Broken checkout?"}); }, ThrowsMessage<support::Error>(HasSubstr("out of memory")));
  scripted->fails_with("");
  asked({"Explain checkout"});
  EXPECT_THAT(prompt, HasSubstr("There.<|im_end|>\n<|im_start|>user\nFile src/cart.py\n1: def checkout"));
  EXPECT_THAT(prompt, AllOf(Not(HasSubstr("Half")), Not(HasSubstr("Broken")), Not(HasSubstr("late"))));
}

TEST_F(Asking, AConversationThatOutgrowsTheContextKeepsItsLatestTurns) {
  options.context_tokens = 1500;
  for (int turn = 0; turn < 20; ++turn) {
    asked({fmt::format("Question {} on levy_for", turn)}, fmt::format("Answer {}. {}", turn, std::string(90, 'z')));
    EXPECT_LE(tokens.size(), 1500);
    EXPECT_THAT(prompt, HasSubstr("4: def levy_for(order):"));
    EXPECT_THAT(prompt, HasSubstr(turn == 0 ? "Question 0" : fmt::format("Answer {}.", turn - 1)));
  }
  EXPECT_THAT(prompt, Not(HasSubstr("Answer 0.")));
}

TEST_F(Asking, WhatDoesNotFitIsCutOrRefusedAndSaidSo) {
  options = {.context_tokens = 1500, .max_tokens = 10};
  std::string text = "$0";
  for (int line = 0; line < 2000; ++line) text += fmt::format("value_{} = 1\n", line);
  const AskReply reply = asked({"Explain", open("long.py", text + "$0")}, "```python\nx = 1000000000\n```");
  EXPECT_LE(tokens.size(), 1500);
  EXPECT_THAT(prompt, HasSubstr("20: value_19 = 1\n"));
  EXPECT_THAT(reply.answer, AllOf(HasSubstr("\n```\n\n> Only the start of the selection"), HasSubstr("was cut off")));
  EXPECT_THAT([&] { asked({std::string(5'000'000, 'q')}); }, ThrowsMessage<support::Error>(HasSubstr("does not fit")));
  EXPECT_THAT([&] { asked({" \n"}); }, ThrowsMessage<support::Error>(HasSubstr("is empty")));
}

TEST_F(Asking, ThinkingIsKeptApartAndEndedIfItRunsOn) {
  options = {.thinking = true, .context_tokens = 16000, .max_tokens = 100};
  std::string thinking;
  const AskListener listener{.on_thinking = [&](std::string_view piece) { thinking += piece; }};
  const AskReply reply = asked({"Why?"}, "Perhaps src/tax.py:1.\n</think>\n\nBecause.", listener);
  EXPECT_THAT(prompt, EndsWith("assistant\n<think>\n"));
  EXPECT_EQ(thinking, "Perhaps src/tax.py:1.\n");
  EXPECT_EQ(reply.answer, "Because.");
  EXPECT_THAT(reply.citations, IsEmpty());

  EXPECT_THAT(asked({"Really?"}, std::string(200, 'z')).answer, StartsWith("zzz"));
  EXPECT_THAT(prompt, EndsWith("<think>\n" + std::string(100, 'z') + "\n</think>\n\n"));
}

class AskingAHybrid : public Asking, public testing::WithParamInterface<std::tuple<bool, std::size_t>> {};

// Of the turn before, only the last token may be new to the engine: it was written, but never read.
TEST_P(AskingAHybrid, AFollowUpComputesOnlyItsOwnTokens) {
  const auto [thinking, max_tokens] = GetParam();
  engine = engine::load_engine({.model = "tests/goldens/qwen35moe/model.gguf"});
  options = {.thinking = thinking, .context_tokens = 3000, .max_tokens = max_tokens};
  const ChatFormat& format = chat().format();
  const std::size_t own =
      format.assistant_end().size() + format.user("Why?").size() + format.assistant_start(thinking).size();

  EXPECT_EQ(asked({"Where is levy_for?"}).stats.reused_tokens, 0);
  const AskListener cancel{.on_progress = [&](std::size_t, std::size_t) { stop.request_stop(); }};
  EXPECT_TRUE(asked({"Never mind levy_for"}, "", cancel).cancelled);
  stop = {};
  const engine::Stats stats = asked({"Why?"}).stats;
  EXPECT_GT(stats.prompt_tokens, 300);
  EXPECT_LE(stats.computed_tokens, own + 1);

  Conversation other;
  EXPECT_GE(ask(chat(), other, {"What is checkout?"}).stats.reused_tokens, chat().opening()->prompt.tokens.size());
}

INSTANTIATE_TEST_SUITE_P(ThinkingAndLength, AskingAHybrid, testing::Combine(testing::Bool(), testing::Values(8, 100)));
}  // namespace
}  // namespace completion::test
