// Jobs on the CPU keep to the plan for its memory, and one that finds no room leaves the engine sound.
#include <future>

#include "engine/decode/scheduler.h"
#include "tests/engine/running.h"

namespace engine::test {
namespace {
class Shortage : public testing::Test {
 protected:
  static Output answer(Scheduler& scheduler, const Tokens& prompt, std::size_t max_tokens = 4) {
    Output output;
    Job job{.prompt = {prompt}, .max_tokens = max_tokens};
    record(job, output);
    const auto done = std::make_shared<std::promise<Outcome>>();
    job.on_done = [done](const Outcome& outcome) { done->set_value(outcome); };
    std::future<Outcome> outcome = done->get_future();
    scheduler.submit(std::move(job));
    output.outcome = outcome.get();
    return output;
  }

  EngineOptions options{.model = golden("qwen35moe"), .threads = 2};
  const Model model{options};
  Device device = open_device(model, options);
};

TEST_F(Shortage, AContextThatMemoryHasCutIsKeptTo) {
  device.host_plan->context_tokens = 64;
  Runtime runtime(options, model, std::move(device));
  Scheduler scheduler(runtime, {});
  EXPECT_EQ(answer(scheduler, random_tokens(58, 1), 50).tokens.size(), 6);
  EXPECT_THAT(answer(scheduler, random_tokens(64, 1)).outcome.error, testing::HasSubstr("memory has room for 64"));
}

TEST_F(Shortage, NeitherASettingNorALongPromptWidensTheCachePastThePlan) {
  for (const std::optional<std::size_t> setting : {std::optional<std::size_t>(), {std::size_t{1} << 40}}) {
    options.cache_bytes = setting;
    device = open_device(model, options);
    device.host_plan->fit.cache_bytes = 100'000;
    Runtime runtime(options, model, std::move(device));
    runtime.make_room_for({.prompt = {random_tokens(4000, 1)}});
    EXPECT_EQ(runtime.cache_bytes, 100'000);
  }
}

TEST_F(Shortage, AJobThatRunsOutFailsByNameAndSpoilsNoOther) {
  const Tokens prompt = random_tokens(70, 1);
  const Logits expected = generate_cold(options, prompt).logits;
  std::size_t failures = 0;
  for (std::size_t limit = 1000;; limit += limit / 4) {
    device = open_device(model, options);
    kernels::cpu::BackEnd& cpu = *device.cpu;
    Runtime runtime(options, model, std::move(device));
    Scheduler scheduler(runtime, {});
    cpu.limit_memory(limit, [&] { return runtime.free_some_memory(); });
    const Output tight = answer(scheduler, prompt);
    if (tight.outcome.finish != Finish::failed) {
      EXPECT_EQ(tight.logits, expected);
      break;
    }
    ++failures;
    EXPECT_THAT(tight.outcome.error, testing::HasSubstr("ran out of memory"));
    scheduler.post([&] { cpu.limit_memory(std::size_t{1} << 30, {}); });
    ASSERT_EQ(answer(scheduler, prompt).logits, expected) << limit;
  }
  EXPECT_GT(failures, 10);
}

TEST_F(Shortage, TheCacheGivesWayToARunningJob) {
  kernels::cpu::BackEnd& cpu = *device.cpu;
  Runtime runtime(options, model, std::move(device));
  Scheduler scheduler(runtime, {});
  const Tokens first = random_tokens(70, 1);
  ASSERT_EQ(answer(scheduler, first).outcome.error, "");
  const std::size_t limit = 3 * runtime.memory.bytes_in_use() + (2 << 20);
  scheduler.post([&] { cpu.limit_memory(limit, [&] { return runtime.free_some_memory(); }); });
  for (unsigned seed = 2; seed < 30; ++seed) ASSERT_EQ(answer(scheduler, random_tokens(70, seed)).outcome.error, "");
  EXPECT_LE(runtime.memory.bytes_in_use(), limit);
  EXPECT_LT(runtime.cache.resumable_length(first), first.size());
}

TEST_F(Shortage, JobsFailByNameIfAGpuFailsAndTheCpuHasNoRoom) {
  Runtime runtime(options, model, std::move(device));
  std::promise<Outcome> done;
  Scheduler scheduler(runtime, [](const std::string&) -> Runtime& { throw TooLittleMemory("no room", "make some"); });
  scheduler.submit({.prompt = {{1, 2}},
                    .max_tokens = 1,
                    .on_progress = [](std::size_t) { throw kernels::DeviceError("the GPU failed"); },
                    .on_done = [&](const Outcome& outcome) { done.set_value(outcome); }});
  EXPECT_EQ(done.get_future().get().error, "the GPU failed, and the CPU cannot take over: no room; make some");
}
}  // namespace
}  // namespace engine::test
