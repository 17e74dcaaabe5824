// What the prompts for /infill hold, and what they cost while a client's window slides.
#include <rapidcheck.h>

#include "completion/prompt/first_frame.h"
#include "completion/raw/infiller.h"
#include "completion/raw/raw_reader.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using engine::Priority;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Infilling : public testing::Test {
 protected:
  // As llama.vim cuts it: 256 lines before the cursor's, and 64 after.
  static InfillInput window(int line, const std::string& typed, const std::string& closers = "") {
    return {.prefix = numbered_lines("a", line - 256, line) + typed,
            .suffix = closers + "\n" + numbered_lines("b", 0, 64)};
  }
  static InfillInput::Chunk chunk(const std::string& name, int lines = 30) {
    return {name + ".py", numbered_lines(name, 0, lines)};
  }

  // Gives the request's own job. The others stay in `seen`.
  ScriptedEngine::Seen ask(const InfillInput& input, std::optional<double> ms = 500, std::size_t max_tokens = 8) {
    InfillJob job = infiller.job_for(input, ms, {.max_tokens = max_tokens});
    is_truncated = job.is_truncated;
    job.raw.job.on_done = [](const engine::Outcome&) {};
    infiller.submit(std::move(job));
    seen = engine.take_seen();
    return seen.at(0);
  }

  ScriptedEngine engine;
  Infiller infiller{engine, Order::tail};
  std::vector<ScriptedEngine::Seen> seen;
  bool is_truncated = false;
};

TEST_F(Infilling, ANewLineIsCheapThoughTheWindowSlides) {
  EXPECT_GT(ask(window(300, "x"), std::nullopt).computed_tokens, 1000);
  for (int line = 300; line < 320; ++line) {
    EXPECT_LE(ask(window(line, "")).computed_tokens, 12) << line;
    EXPECT_LE(ask(window(line, "a3")).computed_tokens, 2) << line;
  }
}

TEST_F(Infilling, AColdRequestKeepsToItsTimeAndTheRestIsWarmedAfterIt) {
  InfillInput input = window(300, "x");
  input.chunks = {chunk("c", 60), chunk("d", 60)};
  const ScriptedEngine::Seen first = ask(input);
  EXPECT_LE(first.computed_tokens, largest_first_frame + 32);
  EXPECT_THAT(first.text, EndsWith("<|fim_middle|>a299 = 5\nx"));
  ASSERT_EQ(seen.size(), 2);
  EXPECT_EQ(seen[1].priority, Priority::background);
  EXPECT_EQ(seen[1].prompt.requester, engine::Requester::port);

  input.prefix += "y";
  const ScriptedEngine::Seen second = ask(input);
  EXPECT_LE(second.computed_tokens, 2);
  EXPECT_THAT(second.text, HasSubstr("c59 = 3\n<|file_sep|>d.py\nd0 = 0\n"));
  EXPECT_EQ(seen.size(), 1);
}

TEST_F(Infilling, AQuickMachineTakesEverythingAtOnce) {
  engine.ms_per_token = 0.05;
  ask(window(900, "x"));
  InfillInput input = window(300, "x");
  input.chunks = {chunk("c", 100)};
  EXPECT_THAT(ask(input).text, HasSubstr("c99"));
  EXPECT_EQ(seen.size(), 1);
}

TEST_F(Infilling, WarmedChunksCostNothing) {
  InfillInput input = window(300, "x");
  input.chunks = {chunk("c", 100), chunk("d", 100)};
  EXPECT_EQ(ask({.chunks = input.chunks}, 1, 0).priority, Priority::background);
  const ScriptedEngine::Seen request = ask(input);
  EXPECT_THAT(request.text, HasSubstr("d99"));
  EXPECT_LE(request.computed_tokens, largest_first_frame + 32);
}

TEST_F(Infilling, ABracketThatTheEditorClosedIsInTheSuffix) {
  engine.ms_per_token = 10;
  ask(window(300, "f"), std::nullopt);
  const ScriptedEngine::Seen opened = ask(window(300, "f(", ")"));
  EXPECT_THAT(opened.text, HasSubstr("<|fim_suffix|>)\nb0"));
  EXPECT_LE(opened.computed_tokens, 120);
  const ScriptedEngine::Seen closed = ask(window(300, "f()"));
  EXPECT_THAT(closed.text, HasSubstr("<|fim_suffix|>\nb0"));
  EXPECT_LE(closed.computed_tokens, 3);
}

TEST_F(Infilling, AShortSuffixIsOnlyForTheTimeBeing) {
  engine.ms_per_token = 10;
  ask({.prefix = "x", .suffix = "\n"});
  EXPECT_THAT(ask({.prefix = "y", .suffix = "\n" + numbered_lines("b", 0, 64)}, std::nullopt).text, HasSubstr("b20"));
  ask(window(300, "f"), std::nullopt);
  EXPECT_THAT(ask(window(300, "f(", ")"), 1).text, HasSubstr(")\nb0"));
  EXPECT_THAT(ask(window(300, "f(x", ")"), 1).text, HasSubstr("b20"));
}

TEST_F(Infilling, OnlyChunksThatDoNotFitAreLeftOut) {
  engine.model.context_tokens = 2048;
  InfillInput input = window(300, std::string(100'000, 'x'));
  input.chunks = {chunk("c", 200), chunk("d"), chunk("e", 200)};
  const ScriptedEngine::Seen request = ask(input, std::nullopt);
  EXPECT_TRUE(is_truncated);
  EXPECT_THAT(request.text, testing::AllOf(HasSubstr("d0"), Not(HasSubstr("c199")), Not(HasSubstr("e199"))));
  EXPECT_EQ(request.max_tokens, 8);
}

TEST_F(Infilling, APromptHoldsOnlyWhatItsOwnRequestSent) {
  const std::vector<std::string> pieces{
      "\n", "\n\n", "retur", " ", "é", "(", ")", "<|fim_pad|>", numbered_lines("a", 0, 30)};
  const auto some_text = [&] {
    std::string text;
    for (int count = *rc::gen::inRange(0, 5); count > 0; --count) text += *rc::gen::elementOf(pieces);
    return text;
  };
  EXPECT_TRUE(rc::check([&] {
    InfillInput input{.prefix = numbered_lines("p", 0, 9) + some_text(), .suffix = some_text()};
    for (const char* name : {"c", "d"}) {
      if (*rc::gen::arbitrary<bool>()) input.chunks.push_back(chunk(name));
    }
    const ScriptedEngine::Seen request = ask(input);
    std::string text = request.text;
    const auto cut_from = [&](const std::string& marker) {
      const std::size_t at = text.find(marker);
      const std::string rest = text.substr(at + marker.size());
      text.resize(at);
      return rest;
    };
    const std::string tail = cut_from("<|fim_middle|>");
    RC_ASSERT(input.suffix.starts_with(cut_from("<|fim_suffix|>")));
    RC_ASSERT(input.prefix.ends_with(cut_from("<|fim_prefix|>") + tail));
    for (const std::string name : {"c.py", "d.py"}) {
      const bool was_sent = std::ranges::count(input.chunks, name, &InfillInput::Chunk::file) > 0;
      RC_ASSERT(was_sent || text.find(name) == std::string::npos);
    }
    RC_ASSERT(std::ranges::count(request.prompt.tokens, engine.tokenizer().find_special("<|fim_pad|>")) == 0);
  }));
}

TEST(InfillLines, EndBeforeALineThatIsIndentedLessOrComesTooLate) {
  const engine::Tokenizer tokenizer = golden_tokenizer();
  const auto sent = [&](const std::string& text, const LineLimits& limits) {
    RawReader reader(tokenizer, {}, {}, limits);
    std::string pieces;
    for (const engine::TokenId token : tokenizer.encode(text)) {
      const bool wants_more = reader.read(token, 0);
      pieces += reader.take().text;
      if (!wants_more) break;
    }
    reader.finish();
    return pieces + reader.take().text;
  };
  EXPECT_EQ(sent("a\n    b\n      c\n  d\n    e", {4}), "a\n    b\n      c");
  EXPECT_EQ(sent("a\n\t\tb\n\n\t\tc", {2}), "a\n\t\tb");
  EXPECT_EQ(sent("a\n  ", {4}), "a\n  ");
  EXPECT_EQ(sent("a\n\nb\n", {}), "a\n\nb\n");
  EXPECT_EQ(sent("a b\nc", {.time = std::chrono::seconds(0)}), "a b");
  EXPECT_EQ(sent("a b\nc", {.time = std::chrono::hours(1)}), "a b\nc");
}
}  // namespace
}  // namespace completion::test
