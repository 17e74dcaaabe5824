// What a rest of the cursor warms, and how large the first frame is where nothing is warm.
#include "completion/prompt/first_frame.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using engine::Priority;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::size_t unnoticed_tokens = 24;

class Resting : public testing::Test {
 protected:
  void start(std::shared_ptr<engine::Engine> model) {
    editor.emplace(project, std::move(model), options);
    editor->pause();
    engine->take_seen();
  }

  // A file of 600 lines, with these lines before that one.
  static std::string with(int line, const std::string& lines) {
    return numbered_lines("a", 0, line) + lines + "\n" + numbered_lines("a", line, 600);
  }
  void open(const std::string& name, const Text& text) {
    editor->completer.workspace().open({project.root() / name, "python", text});
  }
  void rest(const std::string& text, const std::string& name = "main.py") {
    const Marked marked(text);
    open(name, marked.text);
    editor->completer.rest_at({project.root() / name, marked.cursor});
  }
  void rest_and_pause(const std::string& text, const std::string& name = "main.py") {
    rest(text, name);
    editor->pause();
  }
  std::size_t cost(const std::string& text) { return editor->cost("main.py", text); }

  Project project;
  Options options = project.options(2048);
  std::shared_ptr<ScriptedEngine> engine = std::make_shared<ScriptedEngine>();
  std::optional<Editor> editor;
};

struct Beginning {
  std::string name;
  std::string lines;  // After a rest at `  f(net,$0 rate) + 1`.
};

class RestingOnAModel : public Resting, public testing::WithParamInterface<std::tuple<std::string, Beginning>> {};

TEST_P(RestingOnAModel, MakesTheFirstSuggestionNearlyFree) {
  const auto& [architecture, beginning] = GetParam();
  options.max_tokens = 2;
  options.context_tokens = 1024;
  start(engine::load_engine({.model = "tests/goldens/" + architecture + "/model.gguf"}));
  rest_and_pause(with(300, "  f(net,$0 rate) + 1"));
  const engine::Stats stats = editor->ask("main.py", with(300, beginning.lines)).stats.value();
  EXPECT_LE(stats.computed_tokens, unnoticed_tokens);
  EXPECT_GT(stats.prompt_tokens, 4 * unnoticed_tokens);
}

INSTANTIATE_TEST_SUITE_P(Ways, RestingOnAModel,
                         testing::Combine(testing::Values("qwen35moe", "granite", "llama"),
                                          testing::Values(Beginning{"Typing", "  f(net,x$0 rate) + 1"},
                                                          Beginning{"Backspace", "  f(net$0 rate) + 1"},
                                                          Beginning{"Append", "  f(net, x$0rate) + 1"},
                                                          Beginning{"LineEnd", "  f(net, rate) + 1$0"},
                                                          Beginning{"LineBelow", "  f(net, rate) + 1\n  $0"},
                                                          Beginning{"LineAbove", "  $0\n  f(net, rate) + 1"},
                                                          Beginning{"Enter", "  f(net,\n    $0rate) + 1"})),
                         [](const auto& info) { return std::get<0>(info.param) + std::get<1>(info.param).name; });

TEST_F(Resting, ThePromptAfterItShowsTheTextAsItIs) {
  start(engine);
  rest_and_pause(with(300, "total = $0net + tax"));
  EXPECT_LE(cost(with(300, "x$0\ntotal = net + tax")), unnoticed_tokens);
  EXPECT_THAT(engine->last_request().text, HasSubstr("a298 = 4\n<|fim_suffix|>\ntotal = net + tax\na300 = 6\n"));
  EXPECT_THAT(engine->last_request().text, testing::EndsWith("<|fim_middle|>a299 = 5\nx"));
}

TEST_F(Resting, CoversTypingAfterTheCharacterUnderTheCursor) {
  start(engine);
  rest_and_pause(with(300, "total = $0é + tax"));
  EXPECT_LE(cost(with(300, "total = éx$0 + tax")), unnoticed_tokens);
}

TEST_F(Resting, ANearbyPlaceCostsOnlyItsSuffix) {
  start(engine);
  rest_and_pause(with(300, "total = $0net + tax"));
  EXPECT_LE(cost(with(300, "total = net $0+ tax")), largest_first_frame / 3);
  EXPECT_THAT(engine->last_request().text, HasSubstr("<|fim_suffix|>+ tax\na300"));
}

TEST_F(Resting, AgainAtTheSamePlaceOrWhereTheUserHasJustTypedComputesNothing) {
  start(engine);
  rest_and_pause(with(300, "x = $01"));
  EXPECT_EQ(engine->take_seen().size(), 3);
  rest_and_pause(with(300, "x = $01"));
  EXPECT_THAT(engine->take_seen(), testing::Each(testing::Field(&ScriptedEngine::Seen::computed_tokens, 0)));

  cost(with(100, "y = $02"));
  editor->pause();
  engine->take_seen();
  rest_and_pause(with(100, "y = $02"));
  EXPECT_THAT(engine->take_seen(), IsEmpty());
}

TEST_F(Resting, ANewerRestOrARequestTakesItsPlace) {
  start(engine);
  engine->hold(Priority::expected);
  rest(with(100, "x = $01"));
  wait_for([&] { return engine->held() == 1; });
  rest(with(300, "x = $01"));
  static_cast<void>(editor->completer.warm_pack());  // Waits for the completer's thread.
  engine->release();
  editor->pause();
  for (const auto& job : engine->take_seen()) EXPECT_THAT(job.text, HasSubstr("a298"));

  engine->hold(Priority::expected);
  rest(with(100, "x = $01"));
  wait_for([&] { return engine->held() == 1; });
  EXPECT_EQ(editor->ask("main.py", with(500, "x = $01")).kind, Answer::Kind::done);
  engine->release();
  editor->pause();
  for (const auto& job : engine->take_seen()) EXPECT_THAT(job.text, HasSubstr("a498"));
}

TEST_F(Resting, GoesBeforeThePackAndLeavesItsJobRunning) {
  project.write_modules(30);
  options.context_tokens = 8192;
  engine->hold(Priority::background);
  editor.emplace(project, engine, options);
  wait_for([&] { return engine->held() == 1; });
  rest(with(300, "x = 1$0"));
  wait_for([&] { return !engine->take_seen().empty(); });
  EXPECT_LE(cost(with(300, "x = 1 $0")), unnoticed_tokens);
  engine->take_seen();
  engine->release();
  EXPECT_THAT(engine->take_seen().at(0).text, HasSubstr("def price_"));
}

TEST_F(Resting, ALookAroundKeepsThePlaceLastTypedAt) {
  options.max_tokens = 2;
  options.context_tokens = 1024;
  start(engine::load_engine({.model = "tests/goldens/qwen35moe/model.gguf", .cache_bytes = 1 << 20}));
  cost(with(20, "x = $0"));
  editor->pause();
  for (int line = 100; line < 600; line += 20) rest_and_pause(with(line, "y = $01"), "other.py");
  const engine::Stats stats = editor->ask("main.py", with(20, "x = (1$0")).stats.value();
  EXPECT_LE(stats.computed_tokens, unnoticed_tokens);
  EXPECT_GT(stats.prompt_tokens, largest_first_frame);
}

TEST_F(Resting, AnOfferedEditIsWarmBeforeAndAfterItIsAccepted) {
  start(engine);
  const Marked marked(with(300, "x = $0price(2) + 1"));
  editor->completer.expect_edit({project.root() / "main.py", "", marked.text},
                                {marked.cursor, marked.cursor + 5, "cost"});
  editor->pause();
  engine->hold(Priority::background);
  for (const char* const line : {"x = $0price(2) + 1", "x = cost$0(2) + 1", "x = cost(2) + 1\n$0"})
    EXPECT_LE(cost(with(300, line)), unnoticed_tokens) << line;
  engine->release();
}

TEST_F(Resting, StartsNothingWhereSuggestionsAreOff) {
  options.exclude = {"private.py"};
  options.disabled_paths = {"quiet.py"};
  start(engine);
  for (const char* const name : {"private.py", "quiet.py"}) {
    rest_and_pause(with(300, "x = $01"), name);
    editor->completer.expect_edit({project.root() / name, "", Marked("x = $01").text}, {0, 1, "y"});
    editor->pause();
  }
  options.disabled_languages = {"python"};
  editor->completer.set_options(options);
  rest_and_pause(with(300, "x = $01"));
  EXPECT_THAT(engine->take_seen(), IsEmpty());
}

TEST_F(Resting, StopsWhenTheFileBecomesExcluded) {
  start(engine);
  engine->hold(Priority::expected);
  rest(with(300, "x = $01"));
  wait_for([&] { return engine->held() == 1; });
  project.write(".foretypeignore", "main.py\n");
  static_cast<void>(editor->completer.warm_pack());  // Reads the rules again.
  engine->release();
  editor->pause();
  EXPECT_THAT(engine->take_seen(), IsEmpty());
}

TEST_F(Resting, ShowsTheModelNoSecret) {
  start(engine);
  const std::string token = "ghp_a1B2c3D4e5a1B2c3D4e5a1B2c3D4e5F6g7H8";
  rest_and_pause(with(300, "key = '" + token + "'\nx = $01"));
  const auto jobs = engine->take_seen();
  ASSERT_THAT(jobs, Not(IsEmpty()));
  for (const auto& job : jobs) EXPECT_THAT(job.text, testing::AllOf(HasSubstr("key = "), Not(HasSubstr(token))));
}

TEST_F(Resting, StartsNothingOnBattery) {
  const std::filesystem::path battery = options.pace.system_root / "sys/class/power_supply/BAT0";
  std::filesystem::create_directories(battery);
  engine::test::write_file(battery / "type", "Battery\n");
  engine::test::write_file(battery / "status", "Discharging\n");
  start(engine);
  rest_and_pause(with(300, "x = $01"));
  EXPECT_THAT(engine->take_seen(), IsEmpty());
}

TEST_F(Resting, SendsNothingToARemoteEngine) {
  engine->model.remote = "a server";
  start(engine);
  rest_and_pause(with(300, "x = $01"));
  EXPECT_THAT(engine->take_seen(), IsEmpty());
}

TEST_F(Resting, AFailureLeavesTheServerReady) {
  start(engine);
  engine->fails_with("out of memory");
  rest(with(300, "x = $01"));
  EXPECT_EQ(editor->pause().state, Status::State::ready);
}

TEST_F(Resting, OnASlowMachineAColdJumpGetsASmallerFrameWhichThenGrows) {
  engine->ms_per_token = 20;
  project.write_modules(3);
  start(engine);
  const std::size_t untimed = cost(with(100, "x = price_1_$0"));
  editor->pause();
  const std::size_t timed = cost(with(300, "x = price_2_$0"));
  EXPECT_LT(timed, untimed);
  EXPECT_LE(timed, smallest_first_frame + unnoticed_tokens + 16);
  editor->pause();
  EXPECT_GT(editor->ask("main.py", with(300, "x = price_2_1$0")).stats->prompt_tokens, 1000);
}

TEST_F(Resting, AReducedFrameGrowsToAWholeFirstFrameWithoutAPause) {
  engine->ms_per_token = 20;
  options.pace.idle_delay = std::chrono::hours(1);
  editor.emplace(project, engine, options);
  const std::size_t whole = cost(with(100, "x = $0"));
  EXPECT_LT(cost(with(300, "x = $0")), whole * 3 / 4);
  wait_for([&] { return editor->ask("main.py", with(300, "x = $0")).stats->prompt_tokens >= whole; });
  EXPECT_LE(cost(with(300, "x = (1$0")), unnoticed_tokens);
  EXPECT_LE(engine->last_request().prompt.tokens.size(), largest_first_frame + unnoticed_tokens);
}

TEST_F(Resting, IsNeverReduced) {
  engine->ms_per_token = 20;
  start(engine);
  const std::size_t whole = cost(with(100, "x = $0"));
  rest_and_pause(with(300, "x = $0"));
  EXPECT_GE(editor->ask("main.py", with(300, "x = $0")).stats->reused_tokens, whole - unnoticed_tokens);
}

TEST(FirstFrame, FollowsTheQuickestOfTheLatestBatches) {
  FirstFrame frame;
  const auto after = [&](std::size_t tokens, double ms) {
    frame.note({.computed_tokens = tokens, .prefill_ms = ms});
    return frame.tokens();
  };
  EXPECT_EQ(after(3, 1000), largest_first_frame);
  EXPECT_EQ(after(1000, 20'000), smallest_first_frame);
  EXPECT_EQ(after(1000, 500), 500);
  for (int slow = 0; slow < 3; ++slow) EXPECT_EQ(after(1000, 20'000), 500);
  EXPECT_EQ(after(1000, 20'000), smallest_first_frame);
  EXPECT_EQ(after(1000, 10), largest_first_frame);
}
}  // namespace
}  // namespace completion::test
