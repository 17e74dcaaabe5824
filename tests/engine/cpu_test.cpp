// What the engine does for speed on the CPU: how it shares out a step, and how it repacks its weights.
#include <thread>

#include "engine/cache/sequence.h"
#include "engine/model/forward.h"
#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/int8/product.h"
#include "tests/engine/running.h"
#include "tests/engine/tiny_model.h"

namespace engine::test {
namespace {
// One period of the 35B's ten, with 32 experts. Every matrix is the same zeros.
struct Period {
  Period() {
    const FeedForwardWeights expert{matrix(512, 2048), matrix(512, 2048), matrix(2048, 512)};
    const Matrix router{kernels::WeightType::f32, zeros.data(), 32, 2048};
    const MixtureWeights mixture{
        router, {{expert.gate, 32, 0}, {expert.up, 32, 0}, {expert.down, 32, 0}, 8}, {{expert, router.slice(0, 1)}}};
    const DeltaNetWeights delta_net{matrix(8192, 2048), matrix(32, 2048),   matrix(32, 2048),
                                    matrix(4096, 2048), matrix(2048, 4096), Floats(4 * std::size_t{8192}),
                                    Floats(32),         Floats(32),         Floats(128)};
    const AttentionWeights attention{matrix(8192, 2048), matrix(512, 2048), matrix(512, 2048), matrix(2048, 4096)};
    weights.layers.assign(4, {Floats(2048), delta_net, Floats(2048), mixture});
    weights.layers.back().mixer = attention;
  }
  [[nodiscard]] Matrix matrix(std::size_t outputs, std::size_t inputs) const {
    return {kernels::WeightType::q4_k, zeros.data(), outputs, inputs};
  }

  std::vector<std::byte> zeros = std::vector<std::byte>(std::size_t{10} << 20);
  Hyperparameters shape{.architecture = {.delta_net = true, .attention_gate = true},
                        .width = 2048,
                        .epsilon = 1e-6F,
                        .recurrent = {true, true, true, false},
                        .heads = 16,
                        .kv_heads = 2,
                        .head_size = 256,
                        .delta_net = {16, 32, 128, 4},
                        .experts = 32,
                        .experts_used = 8};
  Weights weights{.embedding = matrix(1, 2048), .final_norm = Floats(2048)};
};

TEST(CpuStep, HasFewBarriersAndTasksForManyThreads) {
  const Period period;
  for (const std::size_t threads : {8, 32}) {
    const std::unique_ptr<kernels::cpu::BackEnd> cpu = kernels::cpu::make_back_end(threads, {});
    const Network network{period.shape, period.weights, *cpu, {period.shape, period.weights, *cpu, KvType::q8_0}};
    StateMemory memory(*cpu, network.layout);
    Sequence sequence(memory);
    Pass pass(network);
    Batch batch = sequence.prepare(Tokens{0}, 1, {});
    batch.first_position = 4095;
    batch.saves.front().position = 4096;
    batch.pages.resize(pages_for(4096), batch.pages.front());
    pass.run(batch).finish();
    // Six in each layer, and one to merge attention's parts. That one is short, and has few tasks.
    EXPECT_EQ(cpu->thread_counts().barriers, 25) << threads;
    EXPECT_LE(cpu->thread_counts().short_of_tasks, 1) << threads;
  }
}

// Of the file's mapping in this process.
std::size_t resident_bytes(const std::filesystem::path& file) {
  std::ifstream mappings("/proc/self/smaps");
  std::string word;
  while (mappings >> word && word != file.string()) {
  }
  while (mappings >> word && word != "Rss:") {
  }
  std::size_t kibibytes = 0;
  mappings >> kibibytes;
  return 1024 * kibibytes;
}

TEST(Repacking, FollowsTheFirstJobKeepsNoSecondCopyAndChangesNoBit) {
  if (!kernels::cpu::find_int8_kernels()) GTEST_SKIP() << "this processor has no int8 products";
  const ScratchFolder scratch;
  const std::filesystem::path file =
      canonical(TinyModel{.width = 512, .hidden = 2048, .quantised = true}.save(scratch / "wide.gguf"));
  const EngineOptions options{.model = file, .threads = 2, .device = {.kind = DeviceOptions::Kind::cpu}};
  const Output expected = generate(*load_engine(options), {{1, 2, 3, 4, 5, 0}}, 1);
  ASSERT_EQ(expected.logits.size(), 1);

  const auto engine = load_engine(options);
  EXPECT_GT(resident_bytes(file), file_size(file) / 2);
  generate(*engine, {{5}}, 1);
  for (int turn = 0; turn < 3000 && resident_bytes(file) > file_size(file) / 10; ++turn)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_LE(resident_bytes(file), file_size(file) / 10);
  EXPECT_EQ(generate(*engine, {{1, 2, 3, 4, 5, 0}}, 1).logits, expected.logits);
}
}  // namespace
}  // namespace engine::test
