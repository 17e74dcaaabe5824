// What the shared op suite does not reach on a GPU: the 35B's sizes, cuBLAS, sampling, and weights left on the host.
#include <gmock/gmock.h>

#include "tests/kernels/op_fixture.h"

namespace kernels::test {
namespace {
class Gpu : public OpTest {
 protected:
  double product_error(Kernels& gpu_kernels, const Matrix& weights, std::size_t rows) {
    const Vector bias = random_floats(weights.outputs);
    const Rows in = random_rows(rows, weights.inputs);
    const Rows expected = random_rows(rows, weights.outputs);
    const Rows actual = random_rows(rows, weights.outputs);
    reference->project({{{expected, weights, bias}}}, in);
    gpu_kernels.project({{{actual, weights, bias}}}, in);
    return relative_error(actual, expected);
  }

  Experts random_experts(WeightType gate, WeightType down, std::size_t count, std::size_t used) {
    return {.gate = {random_matrix(gate, count * 32, 256).slice(0, 32), count},
            .up = {random_matrix(gate, count * 32, 256).slice(0, 32), count},
            .down = {random_matrix(down, count * 256, 32).slice(0, 256), count},
            .used = used};
  }
  double mixture_error(Kernels& gpu_kernels, const Experts& experts, Rows scores) {
    const Rows in = random_rows(scores.count, 256);
    const Rows expected = random_rows(scores.count, 256);
    const Rows actual = random_rows(scores.count, 256);
    reference->experts(expected, in, scores, experts);
    gpu_kernels.experts(actual, in, scores, experts);
    return relative_error(actual, expected);
  }
  // Every row prefers these two.
  Rows scores_for(std::size_t rows, std::size_t experts, std::size_t first, std::size_t second) {
    const Rows scores = random_rows(rows, experts);
    for (std::size_t r = 0; r < rows; ++r) scores[r][first] = 3, scores[r][second] = 2;
    return scores;
  }

  Kernels& gpu_kernels = *one_thread;
};
INSTANTIATE_TEST_SUITE_P(Cuda, Gpu, testing::Values(cpu::usable_instruction_sets().back()),
                         [](const auto&) { return "card"; });

// Teams of each size, several stretches to a row, and a last stretch that is short.
TEST_P(Gpu, MultipliesLongRowsOfEveryType) {
  for (const WeightFormat& format : weight_formats()) {
    for (const std::size_t inputs : {format.block_weights == 256 ? 1280 : 928, 4352}) {
      EXPECT_LT(product_error(gpu_kernels, random_matrix(format.type, 11, inputs), 2), 1e-3)
          << format.name << " " << inputs;
    }
  }
}

// Wide enough for several slices and for every size of block, and for warps that take more than one slice.
TEST_P(Gpu, MultipliesWideMatrices) {
  const Matrix weights = random_matrix(WeightType::q4_0, 1100, 608);
  for (const std::size_t rows : {1, 17}) EXPECT_LT(product_error(gpu_kernels, weights, rows), 1e-3) << rows;
}

TEST_P(Gpu, EmbedsItsOwnGuesses) {
  const auto gpu = open_small_gpu();
  for (const WeightFormat& format : weight_formats()) {
    const Matrix table = random_matrix(format.type, 9, 512);
    gpu->hold(table.bytes());
    const Memory guess = gpu->allocate_guesses(1);
    const Memory memory = gpu->allocate(table.inputs * sizeof(float));
    const Rows row{reinterpret_cast<float*>(memory.get()), 1, table.inputs};
    const std::span<float> logits = random_floats(table.outputs);
    logits[6] = 2;
    gpu->upload(row.data, std::as_bytes(logits));
    auto& pick = *reinterpret_cast<Pick*>(guess.get());
    gpu->guess(pick, row.columns(0, table.outputs));
    gpu->embed_guesses(row, table, {&pick, 1});
    gpu->finish();
    const Rows actual = random_rows(1, table.inputs);
    const Rows expected = random_rows(1, table.inputs);
    gpu->download(std::as_writable_bytes(std::span(actual.data, actual.width)), row.data);
    reference->embed(expected, table, {{6}});
    EXPECT_EQ(pick.token, 6);
    EXPECT_LT(relative_error(actual, expected), 1e-6) << format.name;
  }
}

TEST_P(Gpu, MultipliesEveryTypeThroughCublas) {
  for (const WeightFormat& format : weight_formats()) {
    const std::size_t inputs = format.block_weights == 256 ? 256 : 96;
    EXPECT_LT(product_error(gpu_kernels, random_matrix(format.type, 130, inputs), 65), 1e-3) << format.name;
  }
}

TEST_P(Gpu, KeepsActivationsBeyondTheRangeOfHalves) {
  const Matrix weights = random_matrix(WeightType::q8_0, 16, 64);
  const Rows in = random_rows(40, 64);
  in[3][5] = 1e7F;
  const Rows expected = random_rows(40, 16);
  const Rows actual = random_rows(40, 16);
  reference->project({{{expected, weights}}}, in);
  gpu_kernels.project({{{actual, weights}}}, in);
  EXPECT_LT(relative_error(actual, expected), 1e-3);
}

TEST_P(Gpu, DoesNotHideWhatIsNotANumber) {
  for (const std::size_t rows : {1, 40}) {
    const Rows in = random_rows(rows, 64);
    const Rows out = random_rows(rows, 16);
    in[0][9] = NAN;
    gpu_kernels.project({{{out, random_matrix(WeightType::q8_0, 16, 64)}}}, in);
    EXPECT_TRUE(std::isnan(out[0][0])) << rows;
  }
}

// The 35B's heads; seven to a KV head, which do not fill a tile evenly; and enough splits for the wide merge.
TEST_P(Gpu, AttendsWithTheHeadsOfRealModels) {
  struct Case {
    std::size_t heads, kv_heads, size, tokens, rows;
  };
  for (const Case c : {Case{16, 2, 256, 70, 1}, {16, 2, 256, 70, 9}, {7, 1, 128, 700, 2}, {7, 1, 96, 30, 30}}) {
    const Heads keys{random_rows(c.tokens, c.kv_heads * c.size), c.kv_heads, c.size};
    const Heads values{random_rows(c.tokens, c.kv_heads * c.size), c.kv_heads, c.size};
    const Heads queries{random_rows(c.rows, c.heads * c.size), c.heads, c.size};
    for (int i = 0; i < 3; ++i) reference->add_to(queries.rows, queries.rows);
    const auto run = [&](Kernels& kernels) {
      const KvShape shape{KvType::q8_0, c.kv_heads, c.size};
      std::vector<std::byte> memory((c.tokens / page_tokens + 1) * kernels.page_bytes(shape));
      std::vector<std::byte*> pages;
      for (std::size_t at = 0; at < memory.size(); at += kernels.page_bytes(shape)) pages.push_back(&memory[at]);
      const Heads out{random_rows(c.rows, c.heads * c.size), c.heads, c.size};
      kernels.store_kv({shape, pages}, keys, values, 0);
      kernels.attend(out, queries, std::nullopt, {shape, pages}, c.tokens - c.rows);
      return out.rows;
    };
    EXPECT_LT(relative_error(run(gpu_kernels), run(*reference)), 0.02) << c.size << " " << c.rows;
  }
}

TEST_P(Gpu, RoutesAmongManyExperts) {
  const Experts experts = random_experts(WeightType::iq2_s, WeightType::f16, 70, 8);
  for (const std::size_t rows : {1, 3})
    EXPECT_LT(mixture_error(gpu_kernels, experts, random_rows(rows, 70)), 0.02) << rows;
  EXPECT_LT(mixture_error(gpu_kernels, random_experts(WeightType::q4_0, WeightType::q4_0, 300, 9),
                          scores_for(2, 300, 299, 256)),
            0.003);
  // More rows for one expert than a tile holds.
  EXPECT_LT(
      mixture_error(gpu_kernels, random_experts(WeightType::q4_0, WeightType::q8_0, 3, 2), scores_for(70, 3, 2, 0)),
      0.002);
}

TEST_P(Gpu, SamplesAsTheHostDoes) {
  const std::vector<std::int32_t> listed = {0, 5, 77, 400, 4499};
  const std::vector<double> draws = {0, 0.1, 0.35, 0.5, 0.62, 0.8, 0.9, 0.97, 0.999};
  const std::vector<Penalty> penalties = {{5, 1, -20}, {77, 1.5F, 0.5F}, {900, 2, 0}, {4000, 1.1F, -4}};
  for (const SamplingRule& rule :
       {SamplingRule{},
        {.banned = listed},
        {.allowed = listed, .temperature = 2, .draws = draws},
        {.temperature = 0.6F, .draws = draws},
        {.temperature = 1, .top_k = 4, .draws = draws},
        {.temperature = 2, .draws = draws, .min_p = 0.9F},
        {.banned = listed, .penalties = penalties},
        {.allowed = listed, .temperature = 9, .draws = draws, .penalties = penalties},
        {.banned = listed, .temperature = 1, .top_p = 0.7F, .top_k = 2000, .draws = draws}}) {
    const Rows logits = random_rows(draws.size(), 4500);
    for (int i = 0; i < 3; ++i) reference->add_to(logits, logits);
    logits[0][77] = logits[0][900] = logits[0][3000] = 9;
    std::vector<Pick> expected(draws.size());
    std::vector<Pick> actual(draws.size());
    reference->sample(expected, copy_of(logits), rule);
    gpu_kernels.sample(actual, logits, rule);
    for (std::size_t r = 0; r < draws.size(); ++r) {
      EXPECT_EQ(actual[r].token, expected[r].token) << r;
      EXPECT_NEAR(actual[r].log_probability, expected[r].log_probability, 1e-4);
    }
  }
  const Rows damaged = random_rows(1, 100);
  damaged[0][50] = -NAN;
  Pick pick;
  gpu_kernels.sample({&pick, 1}, damaged, {.temperature = 1, .draws = draws});
  EXPECT_FALSE(std::isfinite(pick.log_probability));
}

TEST_P(Gpu, MultipliesWeightsThatItDoesNotHold) {
  const auto small_buffers = mirror_of(open_small_gpu(5000));
  const Matrix weights = random_matrix(WeightType::q4_k, 150, 256);
  for (const std::size_t rows : {2, 130}) EXPECT_LT(product_error(*small_buffers, weights, rows), 0.01) << rows;
}

TEST_P(Gpu, CachesTheExpertsThatAreUsedMost) {
  const std::shared_ptr<cuda::BackEnd> gpu = open_small_gpu();
  const Experts experts = random_experts(WeightType::q4_k, WeightType::q8_0, 8, 2);
  gpu->cache_experts({&experts, 1}, 3 * experts.bytes_each());
  const auto mirror = mirror_of(gpu);
  const auto misses_for = [&](std::size_t first, std::size_t second) {
    const std::size_t before = gpu->expert_counts().misses;
    EXPECT_LT(mixture_error(*mirror, experts, scores_for(1, 8, first, second)), 0.03);
    return gpu->expert_counts().misses - before;
  };
  EXPECT_EQ(misses_for(0, 1), 0);
  EXPECT_EQ(misses_for(1, 6), 1);
  EXPECT_EQ(misses_for(6, 7), 2);
  EXPECT_EQ(gpu->expert_counts().uploads, 0);
  for (int tries = 0; tries < 2000 && misses_for(6, 7) > 0;) ++tries;
  EXPECT_EQ(gpu->expert_counts().uploads, 2);
  EXPECT_EQ(misses_for(1, 7), 0);
  EXPECT_EQ(misses_for(0, 6), 1);
}

TEST_P(Gpu, StreamsExpertsForALongBatchAndLeavesTheCacheAlone) {
  const Experts experts = random_experts(WeightType::q4_k, WeightType::q8_0, 8, 2);
  const std::shared_ptr<cuda::BackEnd> gpu = open_small_gpu(experts.bytes_each());
  gpu->cache_experts({&experts, 1}, 2 * experts.bytes_each());
  const Rows scores = random_rows(130, 8);
  for (std::size_t r = 0; r < scores.count; ++r) scores[r][7] = r < 3 ? 5 : -5;  // Too rare to be worth the bus.
  EXPECT_LT(mixture_error(*mirror_of(gpu), experts, scores), 0.01);
  EXPECT_THAT(gpu->expert_counts().streamed_bytes / experts.bytes_each(),
              testing::AllOf(testing::Ge(2), testing::Le(4)));
  EXPECT_EQ(gpu->expert_counts().uploads, 0);
}
}  // namespace
}  // namespace kernels::test
