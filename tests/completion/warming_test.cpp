// The pack's life: warming, going stale, branches, restarts, and what must stay out of it.
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
using engine::Priority;
using testing::HasSubstr;
using testing::Not;

class Warming : public testing::Test {
 protected:
  void start() {
    editor.reset();
    editor.emplace(project, engine, options);
    editor->completer.workspace().open(
        {project.root() / "main.py", "python", std::make_shared<const std::string>("x = \n")});
  }
  std::string next_prompt() {
    editor->ask("main.py", "x = $0\n");
    return engine->last_request().text;
  }
  // Opens a file, asks once, and lets all idle work finish.
  void settle() {
    start();
    next_prompt();
    editor->pause();
  }
  void change_modules(int count, std::string_view word) {
    project.write_modules(count, word);
    std::vector<std::filesystem::path> paths;
    paths.reserve(count);
    for (int module = 0; module < count; ++module)
      paths.push_back(project.root() / fmt::format("module_{}.py", module));
    editor->completer.workspace().files_changed(paths);
  }
  void git(const std::string& words) const {
    const std::string command = fmt::format("git -C '{}' -c user.name=test -c user.email=test@example.com {} -q",
                                            project.root().string(), words);
    // NOLINTNEXTLINE(bugprone-command-processor)
    ASSERT_EQ(std::system(command.c_str()), 0);
  }
  void commit_all() const {
    // NOLINTNEXTLINE(bugprone-command-processor)
    ASSERT_EQ(std::system(fmt::format("git -C '{}' add -A", project.root().string()).c_str()), 0);
    git("commit -m change");
  }
  std::size_t pack_jobs() const {
    return std::ranges::count_if(engine->take_seen(),
                                 [](const auto& job) { return job.text.find("<|fim_middle|>") == std::string::npos; });
  }
  std::string saved_state() const {
    std::string bytes;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(project.state())) {
      if (entry.is_regular_file()) bytes += engine::test::read_file(entry.path());
    }
    return bytes;
  }

  Project project;
  Options options = project.options();
  std::shared_ptr<ScriptedEngine> engine = std::make_shared<ScriptedEngine>();
  std::optional<Editor> editor;
};

TEST_F(Warming, NeverMakesARequestWait) {
  project.write_modules(30);
  engine->hold(Priority::background);
  start();
  wait_for([&] { return engine->held() > 0; });
  EXPECT_LT(editor->cost("main.py", "x = $0\n"), 600);
  EXPECT_EQ(editor->completer.status().state, Status::State::warming);
  engine->release();
  const Status status = editor->pause();
  EXPECT_EQ(status.context_tokens, 8192);
  EXPECT_GT(status.warm_tokens, 6000);
  const engine::Stats stats = editor->ask("main.py", "x = y$0\n").stats.value();
  EXPECT_GT(stats.prompt_tokens, 6000);
  EXPECT_LE(stats.computed_tokens, 2);
}

TEST_F(Warming, ShowsInTheStatusAsSoonAsACallIsMade) {
  options.pace.idle_delay = std::chrono::hours(1);
  start();
  EXPECT_EQ(editor->completer.status().state, Status::State::warming);
  next_prompt();
  EXPECT_EQ(editor->completer.status().state, Status::State::warming);
}

TEST_F(Warming, SavesACheckpointAboutEvery8kTokensAndNeverUnsavedText) {
  options.context_tokens = 32768;
  options.state_folder = project.state();
  project.write_modules(80);
  settle();
  std::vector<std::size_t> saved;
  for (const auto& job : engine->take_seen()) {
    if (job.prompt.checkpoints.empty() || !job.prompt.checkpoints.back().saved) continue;
    saved.push_back(job.prompt.checkpoints.back().position);
    EXPECT_THAT(job.text, Not(HasSubstr("x = ")));
  }
  ASSERT_GE(saved.size(), 4);
  for (std::size_t checkpoint = 0; checkpoint < 3; ++checkpoint)
    EXPECT_NEAR(saved[checkpoint], 8192 * (checkpoint + 1), 2000);
}

TEST_F(Warming, PausesOnBattery) {
  const std::filesystem::path battery = options.pace.system_root / "sys/class/power_supply/BAT0";
  std::filesystem::create_directories(battery);
  engine::test::write_file(battery / "type", "Battery\n");
  engine::test::write_file(battery / "status", "Discharging\n");
  project.write_modules(30);
  settle();
  EXPECT_THAT(editor->pause().message, HasSubstr("battery"));
  EXPECT_EQ(pack_jobs(), 0);

  engine::test::write_file(battery / "status", "Charging\n");
  next_prompt();
  EXPECT_GT(editor->pause().warm_tokens, 6000);
}

TEST_F(Warming, StartsAgainIfTheEngineDropsThePack) {
  project.write_modules(30);
  settle();
  engine->forget_all();
  EXPECT_LT(editor->cost("main.py", "x = $0\n"), 600);
  editor->pause();
  EXPECT_GT(editor->ask("main.py", "x = $0\n").stats->reused_tokens, 6000);
}

TEST_F(Warming, ShowsAFailureAndDoesNotRetryAtOnce) {
  project.write_modules(30);
  engine->fails_with("out of memory");
  start();
  const Status status = editor->pause();
  EXPECT_EQ(status.state, Status::State::error);
  EXPECT_EQ(status.message, "out of memory");
}

TEST_F(Warming, RebuildsOnlyWhenEnoughIsStale) {
  options.context_tokens = 32768;
  project.write_modules(30);
  settle();
  engine->take_seen();
  change_modules(1, "cost");
  editor->pause();
  EXPECT_EQ(pack_jobs(), 0);

  change_modules(30, "cost");
  // The pack is rationed by the time that it took to warm, however short.
  wait_for([&] { return next_prompt().find("def price_") == std::string::npos && editor->pause().warm_tokens > 6000; });
  EXPECT_THAT(next_prompt(), HasSubstr("def cost_"));
}

TEST_F(Warming, RationsRebuilds) {
  project.write_modules(30);
  options.pace = {.idle_delay = std::chrono::milliseconds(20), .system_root = options.pace.system_root};
  settle();
  engine->take_seen();
  change_modules(30, "cost");
  editor->pause();
  EXPECT_EQ(pack_jobs(), 0);
}

TEST_F(Warming, DropsAnotherBranchsTextAtOnceAndReusesItsPackOnGoingBack) {
  project.write_modules(30);
  git("init -b first");
  commit_all();
  git("checkout -b second");
  project.write_modules(30, "cost");
  commit_all();
  git("checkout first");
  settle();
  EXPECT_THAT(next_prompt(), HasSubstr("def price_"));
  editor->pause();

  git("checkout second");
  EXPECT_THAT(next_prompt(), Not(HasSubstr("def price_")));
  editor->pause();
  EXPECT_THAT(next_prompt(), HasSubstr("def cost_"));
  editor->pause();

  git("checkout first");
  EXPECT_GT(editor->ask("main.py", "x = $0\n").stats->reused_tokens, 6000);
  EXPECT_THAT(engine->last_request().text, Not(HasSubstr("def cost_")));
}

TEST_F(Warming, DropsADeletedFileAtOnce) {
  project.write_modules(3);
  settle();
  ASSERT_THAT(next_prompt(), HasSubstr("def price_1_"));
  std::filesystem::remove(project.root() / "module_1.py");
  editor->completer.workspace().files_changed({project.root() / "module_1.py"});
  EXPECT_THAT(next_prompt(), Not(HasSubstr("def price_1_")));
  EXPECT_EQ(engine->times_told_to_forget, 0);
}

TEST_F(Warming, AfterARestartHasTheSameBudgetAndPack) {
  options.context_tokens.reset();
  options.state_folder = project.state();
  options.pace.idle_delay = std::chrono::milliseconds(20);
  project.write_modules(30);
  settle();
  engine->take_seen();

  editor.reset();
  engine->speed.prefill_seconds /= 10;
  project.write("added.py", "def added():\n    pass\n");
  settle();
  EXPECT_EQ(engine->measurements, 1);
  EXPECT_EQ(editor->pause().context_tokens, 8192);
  EXPECT_EQ(pack_jobs(), 0);
}

TEST_F(Warming, TreatsDamagedStateAsNone) {
  options.state_folder = project.state();
  project.write_modules(30);
  settle();
  editor.reset();
  for (const auto& entry : std::filesystem::directory_iterator(project.state() / "packs")) {
    std::string bytes = engine::test::read_file(entry.path());
    engine::test::write_file(entry.path(), bytes.replace(bytes.find("amount"), 6, "damage"));
  }
  settle();
  EXPECT_THAT(next_prompt(), testing::AllOf(HasSubstr("def price_"), Not(HasSubstr("damage"))));
}

TEST_F(Warming, KeepsAnExcludedBufferOutOfEveryPromptAndTheSavedState) {
  options.state_folder = project.state();
  project.write_modules(3);
  project.write(".gitignore", "local.py\n");
  engine->says("more\n");
  start();
  for (const char* name : {".env", "local.py"}) {
    project.write(name, "x = 'hunter2'\n");
    const Answer answer = editor->ask(name, "x = 'hunter2'\ny = $0");
    EXPECT_EQ(answer.kind, Answer::Kind::done);
    EXPECT_EQ(answer.suggestion.text, "");
    editor->pause();
  }
  next_prompt();
  editor->pause();
  for (const auto& job : engine->take_seen()) EXPECT_THAT(job.text, Not(HasSubstr("hunter2")));
  EXPECT_THAT(saved_state(), Not(HasSubstr("hunter2")));
}

TEST_F(Warming, ForgetsAFileThatBecomesExcluded) {
  options.state_folder = project.state();
  project.write_modules(3);
  settle();
  ASSERT_THAT(saved_state(), HasSubstr("def price_1_"));
  options.exclude = {"module_1.py"};
  editor->completer.workspace().configure({{project.root()}, options.exclude});
  EXPECT_THAT(next_prompt(), Not(HasSubstr("def price_1_")));
  editor->pause();
  EXPECT_THAT(saved_state(), Not(HasSubstr("def price_1_")));
  EXPECT_EQ(engine->times_told_to_forget, 1);

  project.write(".gitignore", "module_2.py\n");
  editor->completer.workspace().files_changed({project.root() / ".gitignore"});
  EXPECT_THAT(next_prompt(), Not(HasSubstr("def price_2_")));
  editor->pause();
  EXPECT_EQ(engine->times_told_to_forget, 2);
}

TEST_F(Warming, ANewFileReachesTheWorkingSetWithoutWaitingForANewPack) {
  project.write_modules(3);
  options.pace = {.idle_delay = std::chrono::milliseconds(20), .system_root = options.pace.system_root};
  start();
  const auto prompt = [&] {
    editor->ask("main.py", "from added import newcomer\n\nx = newcomer($0\n");
    editor->pause();
    return engine->last_request().text;
  };
  prompt();
  project.write("added.py", "def newcomer(badge):\n    return badge\n");
  editor->completer.workspace().files_changed({project.root() / "added.py"});
  editor->pause();
  EXPECT_THAT(prompt(), HasSubstr("def newcomer(badge)"));
}
}  // namespace
}  // namespace completion::test
