// Each op against the reference, and against itself with other batches and threads, where the CPU must give the same
// bits. The file is compiled a second time for CUDA.
#include <hwy/targets.h>

#include "kernels/routing.h"
#include "tests/kernels/op_fixture.h"

namespace kernels::test {
namespace {
constexpr double float_error = 2e-5;
constexpr double int8_error = 0.01;  // Of rounding the activations.

#ifdef FORETYPE_TEST_CUDA
constexpr bool on_gpu = true;
#else
constexpr bool on_gpu = false;
#endif
// Where a GPU multiplies f16 on its tensor cores.
constexpr double tensor_error = on_gpu ? 1e-3 : float_error;

// A GPU rounds short and long batches in different ways.
bool alike(Rows a, Rows b, double error_on_a_gpu) {
  return on_gpu ? relative_error(a, b) < error_on_a_gpu : same_bits(a, b);
}

TEST_P(OpTest, ProjectsEveryWeightType) {
  for (const WeightFormat& format : weight_formats()) {
    SCOPED_TRACE(format.name);
    const bool floats = format.block_weights == 1;
    const Matrix weights = random_matrix(format.type, 45, floats ? 203 : 512);
    const Vector bias = random_floats(45);
    const Rows in = random_rows(70, weights.inputs);
    const Rows expected = random_rows(70, 45);
    const Rows whole = random_rows(70, 45);
    const Rows batched = random_rows(70, 45);
    reference->project({{{expected, weights, bias}}}, in);
    three_threads->project({{{whole, weights, bias}}}, in);
    in_growing_batches(70, [&](std::size_t first, std::size_t count) {
      one_thread->project({{{batched.slice(first, count), weights, bias}}}, in.slice(first, count));
    });
    EXPECT_LT(relative_error(whole, expected), floats || on_gpu ? tensor_error : int8_error);
    EXPECT_TRUE(alike(whole, batched, floats || on_gpu ? tensor_error : int8_error));
  }
}

// Inputs of ±1 and 0 round exactly, so nothing hides a wrong code; rows of one sign drive the 16-bit sums to their
// limit.
TEST_P(OpTest, ProjectsExactlyWhenActivationsNeedNoRounding) {
  for (const WeightFormat& format : weight_formats()) {
    SCOPED_TRACE(format.name);
    const Matrix weights = random_matrix(format.type, 64, 256);
    const Rows in = random_rows(6, 256);
    for (std::size_t i = 0; i < in.width; ++i) {
      in[0][i] = 1;
      in[1][i] = -1;
      in[2][i] = i < 32 ? 1 : 0;
      for (std::size_t r = 3; r < in.count; ++r) in[r][i] = std::round(in[r][i]);
    }
    const Rows expected = random_rows(6, 64);
    const Rows actual = random_rows(6, 64);
    reference->project({{{expected, weights}}}, in);
    one_thread->project({{{actual, weights}}}, in);
    EXPECT_LT(relative_error(actual, expected), format.block_weights == 1 ? float_error : tensor_error);
  }
}

TEST_P(OpTest, TheLargestCodesDoNotOverflow) {
  struct Block {
    std::uint16_t scale = to_half(1);
    std::array<std::int8_t, 32> codes;
  };
  std::array<Block, 8> blocks;
  for (Block& block : blocks) block.codes.fill(127);
  const Rows in = random_rows(2, 32);
  std::fill_n(in[0], 32, 1.0F);
  std::fill_n(in[1], 32, -1.0F);
  const Rows out = random_rows(2, 8);
  one_thread->project({{{out, {WeightType::q8_0, reinterpret_cast<const std::byte*>(blocks.data()), 8, 32}}}}, in);
  EXPECT_FLOAT_EQ(out[0][7], 32 * 127);
  EXPECT_FLOAT_EQ(out[1][0], -32 * 127);
}

TEST_P(OpTest, RowOpsMatchTheReference) {
  const Rows start = random_rows(5, 99);
  const Rows other = random_rows(5, 99);
  other[0][0] = -200;
  const Vector gamma = random_floats(99);
  const auto run = [&](Kernels& kernels) {
    const Rows x = copy_of(start);
    const Rows gate = copy_of(other);
    kernels.rms_norm(x, x, gamma, 0.01F);
    kernels.silu_times(gate, x);
    kernels.scale(gate.columns(3, 90), 0.263F);
    kernels.add_to(x, gate);
    kernels.add_gated(x, start, other.columns(7, 1));
    return x;
  };
  EXPECT_LT(relative_error(run(*three_threads), run(*reference)), float_error);
}

TEST_P(OpTest, RotatesBothKindsOfPairs) {
  for (const RotaryPairs pairs : {RotaryPairs::halves, RotaryPairs::neighbours}) {
    const Rows expected = random_rows(4, 3 * 64);
    const Rows actual = copy_of(expected);
    const Rows angles = random_rows(4, 22);
    const Vector gamma = random_floats(32);
    reference->norm_and_rotate({expected, 3, 32, 64}, gamma, 1e-6F, angles, pairs);
    one_thread->norm_and_rotate({actual, 3, 32, 64}, gamma, 1e-6F, angles, pairs);
    EXPECT_LT(relative_error(actual, expected), float_error);
  }
}

// Long enough to cross a split of the KV range.
TEST_P(OpTest, AttendsWithEveryKvType) {
  constexpr std::size_t tokens = on_gpu ? 170 : 1100;
  constexpr std::size_t asked = on_gpu ? 50 : 150;
  constexpr std::size_t first_asked = tokens - asked;
  for (const std::size_t size : {48, 64}) {
    const Heads keys{random_rows(tokens, 2 * size), 2, size};
    const Heads values{random_rows(tokens, 2 * size), 2, size};
    const Heads queries{random_rows(asked, 6 * size), 6, size};
    const Heads gates{random_rows(asked, 6 * size), 6, size};
    reference->add_to(queries.rows, queries.rows);
    const auto run = [&](Kernels& kernels, KvType type, bool batched) {
      const KvShape shape{type, 2, size};
      std::vector<std::vector<std::byte>> memory(tokens / page_tokens + 1,
                                                 std::vector<std::byte>(2 * kernels.page_bytes(shape)));
      std::vector<std::byte*> pages(memory.size());
      std::ranges::transform(memory, pages.begin(), [](auto& page) { return page.data(); });
      const KvLayer cache{shape, pages, kernels.page_bytes(shape)};
      const Heads out{random_rows(asked, 6 * size), 6, size};
      kernels.store_kv(cache, keys.slice(0, first_asked), values.slice(0, first_asked), 0);
      // What rejected drafts leave behind.
      if (batched) kernels.store_kv(cache, values.slice(0, asked), keys.slice(0, asked), first_asked);
      const auto attend = [&](std::size_t first, std::size_t count) {
        kernels.store_kv(cache, keys.slice(first_asked + first, count), values.slice(first_asked + first, count),
                         first_asked + first);
        kernels.attend(out.slice(first, count), queries.slice(first, count), gates.slice(first, count), cache,
                       first_asked + first);
      };
      batched ? in_growing_batches(asked, attend) : attend(0, asked);
      return out.rows;
    };
    const Rows expected = run(*reference, KvType::f32, false);
    for (const auto& [type, error] : {std::pair(KvType::f32, tensor_error),
                                      {KvType::f16, 1e-3},
                                      {KvType::q8_0, on_gpu ? 0.01 : 0.012},
                                      {KvType::q4_0, 0.15}}) {
      SCOPED_TRACE(static_cast<int>(type));
      const Rows whole = run(*three_threads, type, false);
      EXPECT_LT(relative_error(whole, expected), error);
      EXPECT_TRUE(alike(whole, run(*one_thread, type, true), tensor_error));
    }
  }
}

TEST_P(OpTest, DeltaNetGivesTheSameFromASavedStateAndAReplay) {
  constexpr std::size_t tokens = 40;
  for (const std::size_t size : {16, 64}) {
    const DeltaNetShape shape{.key_heads = 2, .value_heads = 4, .head_size = size, .conv_taps = size == 16 ? 3U : 4U};
    const DeltaNetParameters parameters{shape,
                                        random_floats(shape.conv_taps * shape.channels()),
                                        random_floats(4, -0.3F, -0.01F),
                                        random_floats(4),
                                        random_floats(size),
                                        1e-6F};
    const Rows rows = random_rows(tokens, shape.input_width());
    std::vector<const float*> pointers(tokens);
    for (std::size_t t = 0; t < tokens; ++t) pointers[t] = rows[t];
    const std::span<const float* const> inputs(pointers);
    const Rows gate = random_rows(tokens, shape.value_width());
    const Rows expected = random_rows(tokens, shape.value_width());
    const Rows whole = copy_of(expected);
    const Rows batched = copy_of(expected);
    float* saved = random_floats(shape.state_floats()).data();
    reference->delta_net(expected, gate, {nullptr, inputs}, parameters);
    three_threads->delta_net(whole, gate, {nullptr, inputs, {{{17, saved}}}}, parameters);
    EXPECT_LT(relative_error(whole, expected), float_error);

    float* state = random_floats(shape.state_floats()).data();
    in_growing_batches(tokens, [&](std::size_t first, std::size_t count) {
      one_thread->delta_net(batched.slice(first, count), gate.slice(first, count),
                            {first > 0 ? state : nullptr, inputs.subspan(first, count), {{{count, state}}}},
                            parameters);
    });
    EXPECT_TRUE(same_bits(whole, batched));

    const Rows replayed = random_rows(10, shape.value_width());
    one_thread->delta_net(replayed, gate.slice(30, 10), {saved, inputs.subspan(17)}, parameters);
    EXPECT_TRUE(same_bits(replayed, whole.slice(30, 10)));
  }
}

TEST_P(OpTest, MixesExperts) {
  constexpr std::size_t expert_count = 6;
  const Matrix gate_and_up = random_matrix(WeightType::q4_k, expert_count * 2 * 32, 256);
  const Experts experts{.gate = {gate_and_up.slice(0, 32), expert_count, 64},
                        .up = {gate_and_up.slice(32, 32), expert_count, 64},
                        .down = {random_matrix(WeightType::q8_0, expert_count * 256, 32).slice(0, 256), expert_count},
                        .used = 3};
  const Rows in = random_rows(40, 256);
  const Rows scores = random_rows(40, expert_count);
  const Rows expected = random_rows(40, 256);
  const Rows whole = random_rows(40, 256);
  const Rows batched = random_rows(40, 256);
  reference->experts(expected, in, scores, experts);
  three_threads->experts(whole, in, scores, experts);
  in_growing_batches(40, [&](std::size_t first, std::size_t count) {
    one_thread->experts(batched.slice(first, count), in.slice(first, count), scores.slice(first, count), experts);
  });
  EXPECT_LT(relative_error(whole, expected), 2 * int8_error);
  EXPECT_TRUE(alike(whole, batched, 2 * int8_error));
}

// Widths of more than one slice, for each kind of batch.
TEST_P(OpTest, FusedProductsMatchTheirParts) {
  const Matrix quantised = random_matrix(WeightType::q6_k, 37, 768);
  const Matrix floats = random_matrix(WeightType::f32, 5, 768);
  const Vector gamma = random_floats(768);
  const Vector bias = random_floats(37);
  for (const std::size_t rows : {1, 4, 8, 11}) {
    const Rows in = random_rows(rows, 768);
    const Rows start = random_rows(rows, 37);
    const auto run = [&](Kernels& kernels) {
      const std::array out{copy_of(start), random_rows(rows, 5)};
      kernels.norm_and_project({{{out[0], quantised, bias}, {out[1], floats}}}, copy_of(in), in, {gamma, 0.01F});
      kernels.project_onto(out[0], {copy_of(start), quantised, bias}, in, 0.3F);
      return out;
    };
    const std::array expected = run(*reference);
    const std::array actual = run(*three_threads);
    EXPECT_LT(relative_error(actual[0], expected[0]), on_gpu ? tensor_error : int8_error) << rows;
    EXPECT_LT(relative_error(actual[1], expected[1]), tensor_error) << rows;
  }
}

TEST_P(OpTest, AddsAMixtureWithItsSharedExpert) {
  const auto stack = [&](WeightType type, std::size_t outputs, std::size_t inputs) {
    return MatrixStack{random_matrix(type, 5 * outputs, inputs).slice(0, outputs), 5};
  };
  using enum WeightType;
  const MixtureLayer layer{{random_floats(256, -0.2F, 0.2F), 1e-6F},
                           random_matrix(f32, 5, 256),
                           {stack(q4_k, 32, 256), stack(q4_k, 32, 256), stack(q5_1, 256, 32), 2},
                           {{random_matrix(q8_0, 64, 256), random_matrix(q8_0, 64, 256), random_matrix(q8_0, 256, 64),
                             random_matrix(bf16, 1, 256)}},
                           0.7F};
  for (const std::size_t rows : {1, 4, 12}) {
    const Rows expected = random_rows(rows, 256);
    const Rows actual = copy_of(expected);
    const MixtureRoom room{copy_of(expected), copy_of(expected), random_rows(rows, 6), random_rows(rows, 64),
                           random_rows(rows, 64)};
    reference->add_mixture(expected, room, layer);
    three_threads->add_mixture(actual, room, layer);
    EXPECT_LT(relative_error(actual, expected), on_gpu ? 3 * tensor_error : 2 * int8_error) << rows;
  }
}

#ifdef FORETYPE_TEST_CUDA
INSTANTIATE_TEST_SUITE_P(Cuda, OpTest, testing::Values(cpu::usable_instruction_sets().back()),
                         [](const auto&) { return "card"; });
#else
TEST_P(OpTest, SaysWhichInstructionSetItUses) {
  EXPECT_EQ(three_threads->description(), "cpu (" + std::string(cpu::name_of(GetParam())) + ", 3 threads)");
}

// Left to Highway, the choice is made by whichever threads reach an op first, and they race.
TEST_P(OpTest, SettlesOnItsInstructionSetBeforeAnyOp) { EXPECT_TRUE(hwy::GetChosenTarget().IsInitialized()); }

TEST_P(OpTest, PicksTheFirstLargestLogitWithItsProbability) {
  for (const std::size_t size : {1, 15, 16, 17, 1000}) {
    const Rows logits{random_floats(2 * size, -40, 3).data(), 2, size};
    logits[0][size / 3] = logits[0][size - 1] = 4;
    logits[1][size / 2] = std::nanf("");
    double total = 0;
    for (std::size_t i = 0; i < size; ++i) total += std::exp(logits[0][i] - 4.0);
    std::array<Pick, 2> picks;
    three_threads->sample(picks, logits, {});
    EXPECT_EQ(picks[0].token, size / 3);
    EXPECT_NEAR(picks[0].log_probability, -std::log(total), 1e-5);
    EXPECT_TRUE(std::isnan(picks[1].log_probability));
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, OpTest, testing::ValuesIn(cpu::usable_instruction_sets()), name_of_set);

TEST(Routing, KeepsTheBestExpertsAndBreaksTiesByIndex) {
  std::array<Route, 3> routes;
  choose_experts(routes, {{0.0F, std::log(2.0F), -5.0F, 0.0F, 0.0F}});
  EXPECT_EQ((std::array{routes[0].expert, routes[1].expert, routes[2].expert}), (std::array<std::size_t, 3>{1, 0, 3}));
  EXPECT_FLOAT_EQ(routes[0].weight, 0.5F);
  EXPECT_FLOAT_EQ(routes[2].weight, 0.25F);
}
#endif
}  // namespace
}  // namespace kernels::test
