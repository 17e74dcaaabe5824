// State on disk gives the same bits after a restart, or is a miss.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/os/environment.h"
#include "tests/engine/running.h"

namespace engine::test {
namespace {
namespace fs = std::filesystem;

const bool is_long = support::environment_variable("FORETYPE_LONG").has_value();

pid_t in_a_process(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  work();
  std::_Exit(testing::Test::HasFailure() ? 1 : 0);
}

int wait_for(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

class SavedState : public testing::Test {
 protected:
  // In an engine of its own.
  std::size_t reused() {
    const Output output = generate(*load_engine(options), prompt);
    EXPECT_TRUE(output.logits == generate_cold(options, prompt.tokens).logits);
    return output.outcome.stats.reused_tokens;
  }
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(*options.state_folder), {}}; }

  ScratchFolder scratch;
  EngineOptions options{.model = golden("qwen35moe"), .state_folder = scratch / "state"};
  Prompt prompt{random_tokens(420, 1), {{150, true}, {333, true}, {400, false}}};
};

TEST_F(SavedState, ARestartResumesAtTheLastSavedCheckpoint) {
  for (const char* architecture : {"qwen35moe", "qwen2"}) {
    options.model = golden(architecture);
    EXPECT_EQ(reused(), 0);
    EXPECT_EQ(reused(), 333);
  }
}

TEST_F(SavedState, OtherTokensNumericsOrWeightsAreAMiss) {
  reused();
  prompt.tokens[200] ^= 1;
  EXPECT_EQ(reused(), 150);
  options.kv = KvType::q4_0;
  EXPECT_EQ(reused(), 0);
  options.draft = Draft::off;
  EXPECT_EQ(reused(), 0);

  EditedGguf model(options.model);
  options.model = model.save(scratch / "model.gguf");
  reused();
  const fs::file_time_type changed = fs::last_write_time(options.model);
  const std::size_t width = *model.original.integer("qwen35moe.embedding_length");
  model.set_tensor("blk.0.attn_norm.weight", {width}, std::vector<float>(width, 1));
  fs::last_write_time(model.save(options.model), changed);
  EXPECT_EQ(reused(), 0);
}

TEST_F(SavedState, DamageIsAMissAndIsRepaired) {
  const std::vector<std::function<void(std::string&)>> damages = {
      [](std::string& bytes) { bytes[bytes.size() / 3] ^= 1; },
      [](std::string& bytes) { bytes[bytes.size() - 20] ^= 1; },
      [](std::string& bytes) { bytes.resize(bytes.size() / 2); }, [](std::string& bytes) { bytes.clear(); }};
  reused();
  for (const auto& damage : damages) {
    for (const fs::path& file : files()) {
      std::string bytes = read_file(file);
      damage(bytes);
      write_file(file, bytes);
    }
    EXPECT_EQ(reused(), 0);
    EXPECT_EQ(reused(), 333);
  }
}

TEST_F(SavedState, AFileUnderAnotherNameIsAMiss) {
  reused();
  const std::vector<fs::path> saved = files();
  ASSERT_EQ(saved.size(), 2);
  const std::string first = read_file(saved[0]);
  write_file(saved[0], read_file(saved[1]));
  write_file(saved[1], first);
  EXPECT_EQ(reused(), 0);
}

TEST_F(SavedState, StaysUnderItsLimitByDroppingTheOldest) {
  const auto total = [&] {
    std::size_t bytes = 0;
    for (const fs::path& file : files()) bytes += fs::file_size(file);
    return bytes;
  };
  reused();
  options.state_folder_bytes = total() * 5 / 2;
  for (unsigned seed = 2; seed < 7; ++seed) {
    prompt.tokens = random_tokens(420, seed);
    reused();
    EXPECT_LE(total(), options.state_folder_bytes);
  }
  EXPECT_EQ(reused(), 333);
  prompt.tokens = random_tokens(420, 1);
  EXPECT_EQ(reused(), 0);
}

TEST_F(SavedState, CanBeForgottenEvenWhileItIsBeingWritten) {
  reused();
  auto engine = load_engine(options);
  generate(*engine, {random_tokens(420, 2), prompt.checkpoints});
  engine->forget_saved_state();
  engine.reset();
  EXPECT_THAT(files(), testing::IsEmpty());
}

TEST_F(SavedState, AFullDiskCostsOnlyTheSavingAndLeavesNoDraft) {
  reused();
  const std::size_t size = fs::file_size(files().front());
  fs::remove_all(*options.state_folder);
  for (const rlim_t room : {std::size_t{0}, std::size_t{4096}, size / 3}) {
    EXPECT_EQ(wait_for(in_a_process([&] {
                const rlimit limit{room, room};
                std::signal(SIGXFSZ, SIG_IGN);
                ::setrlimit(RLIMIT_FSIZE, &limit);
                EXPECT_EQ(reused(), 0);
              })),
              0);
    EXPECT_THAT(files(), testing::IsEmpty());
  }
  EXPECT_EQ(reused(), 0);
  EXPECT_EQ(reused(), 333);
}

// Past this limit on a file's size, the system kills the writer in the middle of its write.
TEST_F(SavedState, AWriterThatIsKilledLeavesAMiss) {
  reused();
  const std::size_t size = std::min(fs::file_size(files().front()), fs::file_size(files().back()));
  std::mt19937 random(1);
  for (int round = 0; round < (is_long ? 200 : 4); ++round) {
    fs::remove_all(*options.state_folder);
    const rlimit limit{round == 0 ? size - 1 : random() % size, RLIM_INFINITY};
    const int status = wait_for(in_a_process([&] {
      const rlimit no_core{};
      ::setrlimit(RLIMIT_CORE, &no_core);
      ::setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, SIG_DFL);
      reused();
    }));
    ASSERT_TRUE(WIFSIGNALED(status));
    ASSERT_EQ(fs::file_size(files().at(0)), limit.rlim_cur);
    EXPECT_EQ(reused(), 0);
    EXPECT_EQ(reused(), 333);
  }
}

// They want three prompts in a folder with room for two, so they read, replace and delete each other's files.
TEST_F(SavedState, EightWritersGetTheRightValueOrAMiss) {
  reused();
  options.state_folder_bytes = 2 * (fs::file_size(files().front()) + fs::file_size(files().back()));
  std::vector<pid_t> writers;
  writers.reserve(8);
  for (unsigned seed = 0; seed < 8; ++seed) {
    writers.push_back(in_a_process([&] {
      std::mt19937 random(seed);
      for (int round = 0; round < (is_long ? 100 : 3); ++round) {
        prompt.tokens = random_tokens(420, 1 + random() % 3);
        EXPECT_THAT(reused(), testing::AnyOf(0, 150, 333));
      }
    }));
  }
  for (const pid_t writer : writers) EXPECT_EQ(wait_for(writer), 0);
  reused();
  EXPECT_EQ(reused(), 333);
}

TEST_F(SavedState, AFolderThatCannotBeWrittenCostsOnlyTheSaving) {
  write_file(scratch / "state", "a file in the way");
  EXPECT_EQ(reused(), 0);
  EXPECT_EQ(reused(), 0);
}
}  // namespace
}  // namespace engine::test
