// What the user is told when memory is short, and when a model that it kept out is tried again.
#include <gmock/gmock.h>

#include <deque>

#include "host/model_slot.h"
#include "settings/shortfalls.h"

namespace lsp {
namespace {
class Shortfalls : public testing::Test {
 protected:
  Shortfalls() { settings.completion_max_tokens = 128; }

  // Without the fixes.
  [[nodiscard]] std::vector<std::string> told(settings::Use use = settings::Use::both) const {
    std::vector<std::string> losses = settings::shortfalls(model, settings, use);
    for (std::string& loss : losses) loss.erase(loss.find(';'));
    return losses;
  }

  engine::ModelInfo model{.back_end = "cpu",
                          .context_tokens = 40000,
                          .memory = {.bound = "it is tight", .trained_tokens = 262144, .cache_bytes = 900 << 20}};
  settings::Settings settings;
};

TEST_F(Shortfalls, EachSettingThatShrinksIsNamedWithBothValues) {
  settings.context_tokens = 8192;
  settings.engine_cache_mib = 900;
  EXPECT_THAT(told(), testing::IsEmpty());
  settings.context_tokens = 65536;
  settings.chat_context_tokens = 50000;
  settings.engine_cache_mib = 4096;
  EXPECT_THAT(told(), testing::ElementsAre("it is tight, so context.tokens shrinks from 65536 to 39872",
                                           "it is tight, so chat.context_tokens shrinks from 50000 to 37952",
                                           "it is tight, so engine.cache_mib shrinks from 4096 to 900"));
  EXPECT_THAT(told(settings::Use::chat), testing::Not(testing::Contains(testing::HasSubstr(" context.tokens"))));
}

TEST_F(Shortfalls, AContextThatNobodyAskedForIsMissedOnlyWhereItWouldBeUsed) {
  EXPECT_THAT(told(), testing::IsEmpty());
  model.back_end = "cuda:0";
  EXPECT_THAT(told(), testing::ElementsAre("it is tight, so the context shrinks from 262144 to 40000 tokens"));
}

TEST_F(Shortfalls, MemoryIsNotBlamedForTheModelsOwnContextOrAServers) {
  settings.context_tokens = 65536;
  model.memory.trained_tokens = 40000;
  EXPECT_THAT(told(), testing::IsEmpty());
  settings.engine_cache_mib = 4096;
  model.memory = {};
  EXPECT_THAT(told(), testing::IsEmpty());
}

TEST_F(Shortfalls, WeightsThatAreReadFromDiskAreNamed) {
  model.memory.paged_bytes = 3'000'000'000;
  EXPECT_THAT(told(), testing::ElementsAre(testing::HasSubstr("no room for 3.0 GB of the weights")));
}

TEST(ModelSlot, TriesAgainOnceThereIsClearlyMoreMemory) {
  std::deque<std::function<void()>> tasks;
  const support::Post post = [&](std::function<void()> task) { tasks.push_back(std::move(task)); };
  int loads = 0;
  const host::LoadEngine load = [&](const auto&, const auto&) -> std::unique_ptr<engine::Engine> {
    if (++loads < 2) throw engine::TooLittleMemory("no room", "make some");
    throw support::Error("it is damaged", "fetch it again");
  };
  host::ModelSlot slot(post, post, load, [] {});
  const auto loads_with = [&](std::size_t mebibytes) {
    slot.hold({.options = engine::EngineOptions(), .available_bytes = mebibytes << 20});
    for (; !tasks.empty(); tasks.pop_front()) tasks.front()();
    return loads;
  };
  EXPECT_EQ(loads_with(500), 1);
  EXPECT_EQ(slot.state().error, "no room; make some");
  EXPECT_EQ(loads_with(510), 1);
  EXPECT_EQ(loads_with(900), 2);
  EXPECT_EQ(loads_with(2000), 2);
}
}  // namespace
}  // namespace lsp
