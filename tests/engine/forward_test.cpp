// The forward pass of every architecture against transformers, and the MTP layer against NumPy.
#include "engine/model/forward.h"

#include "engine/cache/sequence.h"
#include "engine/decode/drafts.h"
#include "engine/model/model.h"
#include "tests/engine/large_biases.h"
#include "tests/engine/running.h"
#include "tests/reference/reference_kernels.h"

namespace engine::test {
namespace {
constexpr float tolerance = 1e-3F;

struct Expected {
  explicit Expected(std::string_view architecture) : file(golden(architecture, "expected.gguf")) {
    const std::vector<std::int64_t> ids = *file.integers("tokens");
    tokens.assign(ids.begin(), ids.end());
  }
  [[nodiscard]] std::vector<float> operator[](std::string_view name) const {
    return values_of(*file.find_tensor(name));
  }

  Gguf file;
  Tokens tokens;
};

// Drives passes by hand, with an f32 KV cache.
struct Rig {
  Rig(const std::filesystem::path& path, std::unique_ptr<kernels::Kernels> back_end,
      const std::optional<std::filesystem::path>& sidecar = {})
      : model({.model = path, .mtp_sidecar = sidecar}), kernels(std::move(back_end)) {}

  void feed(std::span<const TokenId> tokens) {
    const Batch batch = sequence.prepare(tokens, tokens.size(), {});
    pass.run(batch).finish();
    sequence.commit(tokens);
  }
  void append_logits(std::vector<float>& all, Rows hidden) {
    const Rows logits = pass.logits(hidden, model.weights().head);
    for (std::size_t r = 0; r < logits.count; ++r) all.insert(all.end(), logits[r], logits[r] + logits.width);
  }
  std::vector<float> logits_of(std::span<const TokenId> tokens, std::size_t batch_size) {
    std::vector<float> all;
    for (std::size_t first = 0; first < tokens.size(); first += batch_size) {
      feed(tokens.subspan(first, std::min(batch_size, tokens.size() - first)));
      append_logits(all, pass.hidden());
    }
    return all;
  }

  Model model;
  std::unique_ptr<kernels::Kernels> kernels;
  Network network{model.shape(), model.weights(), *kernels, {model.shape(), model.weights(), *kernels, KvType::f32}};
  StateMemory memory{*kernels, network.layout};
  Sequence sequence{memory};
  Pass pass{network};
};

void expect_close(const std::vector<float>& actual, const std::vector<float>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], tolerance) << "at " << i;
}

class EveryArchitecture : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Forward, EveryArchitecture, testing::ValuesIn(architectures),
                         [](const auto& name) { return name.param; });

TEST_P(EveryArchitecture, MatchesTransformers) {
  const Expected expected(GetParam());
  expect_close(Rig(golden(GetParam()), kernels::make_reference_kernels()).logits_of(expected.tokens, 100),
               expected["logits"]);
  expect_close(Rig(golden(GetParam()), kernels::make_cpu_kernels(2)).logits_of(expected.tokens, 100),
               expected["logits"]);
}

TEST_P(EveryArchitecture, GivesTheSameBitsForAnyBatchSizeAndThreads) {
  const Tokens tokens = Expected(GetParam()).tokens;
  const std::vector<float> whole =
      Rig(golden(GetParam()), kernels::make_cpu_kernels(1)).logits_of(tokens, tokens.size());
  for (const std::size_t batch_size : {1, 3, 65}) {
    EXPECT_TRUE(Rig(golden(GetParam()), kernels::make_cpu_kernels(3)).logits_of(tokens, batch_size) == whole)
        << batch_size;
  }
}

TEST_P(EveryArchitecture, ScoresAPromptThroughTheEngine) {
  const Expected expected(GetParam());
  const auto engine = load_engine({.model = golden(GetParam()), .kv = KvType::f32});
  generate(*engine, {expected.tokens});
  std::vector<float> scored;
  std::size_t next = 100;
  std::size_t vocabulary = 0;
  run(*engine, {.prompt = {expected.tokens},
                .score_from = next,
                .on_score = [&](std::size_t position, std::span<const float> logits) {
                  EXPECT_EQ(position, next++);
                  vocabulary = logits.size();
                  scored.insert(scored.end(), logits.begin(), logits.end());
                }});
  const std::vector<float> all = expected["logits"];
  expect_close(scored, {all.begin() + 99 * vocabulary, all.end() - vocabulary});
}

void expect_mtp_matches_numpy(const std::filesystem::path& model, std::string_view architecture,
                              const std::optional<std::filesystem::path>& sidecar = {}) {
  const Expected expected(architecture);
  Rig rig(model, kernels::make_cpu_kernels(2), sidecar);
  std::vector<float> hidden(rig.model.shape().width);
  std::vector<float> drafted;
  std::vector<float> chained;
  // Each draft attends to the rows that the trunk's passes left for the tokens before it.
  for (const TokenId& token : expected.tokens) {
    Batch batch = rig.sequence.view(2);
    batch.tokens = {token};
    rig.pass.draft(batch, {hidden.data(), 1, hidden.size()}).finish();
    rig.append_logits(drafted, rig.pass.drafted());
    if (&token == &expected.tokens.back()) {
      ++batch.first_position;
      batch.tokens = {expected.tokens.front()};
      rig.pass.draft(batch, rig.pass.drafted()).finish();
      rig.append_logits(chained, rig.pass.drafted());
    }
    rig.feed({&token, 1});
    std::copy_n(rig.pass.hidden()[0], hidden.size(), hidden.begin());
  }
  expect_close(drafted, expected["mtp_logits"]);
  expect_close(chained, expected["mtp_chain_logits"]);
}

TEST(Mtp, MatchesNumpyInADenseModel) { expect_mtp_matches_numpy(golden("qwen35"), "qwen35"); }
TEST(Mtp, MatchesNumpyInAMixture) { expect_mtp_matches_numpy(golden("qwen35moe"), "qwen35moe"); }
TEST(Mtp, MatchesNumpyFromASidecar) {
  expect_mtp_matches_numpy(golden("qwen35moe", "trunk-without-mtp.gguf"), "qwen35moe",
                           golden("qwen35moe", "mtp-sidecar.gguf"));
}

TEST(Mtp, StopsAtTheDraftThatMakesTheChainUnlikely) {
  Rig rig(golden("qwen35moe"), kernels::make_cpu_kernels(1));
  rig.feed(random_tokens(1, 1));
  rig.pass.carry(rig.pass.hidden()[0]);
  const auto drafts = [&](double least_chance) {
    std::span<kernels::Pick> guesses = rig.pass.guesses(4);
    draft_with_mtp(guesses, least_chance, 7, rig.pass.carried(), rig.sequence, rig.pass, *rig.model.weights().mtp)
        .finish();
    return std::vector(guesses.begin(), guesses.end());
  };
  const std::vector<kernels::Pick> all = drafts(0);
  ASSERT_EQ(all.size(), 4);
  double chance = 1;
  for (std::size_t i = 0; i < all.size(); ++i) {
    chance *= std::exp(all[i].log_probability);
    EXPECT_EQ(drafts(1.001 * chance).size(), i);
    EXPECT_EQ(drafts(0.999 * chance).size(), i + 1);
  }
}

TEST_P(EveryArchitecture, TakesFusedQueriesKeysAndValues) {
  const ScratchFolder scratch;
  EditedGguf model(golden(GetParam()));
  for (const GgufTensor& query : model.original.tensors()) {
    const std::size_t at = query.name.find("attn_q.");
    if (at == std::string_view::npos) continue;
    const auto name_of = [&](const char* part) { return std::string(query.name).replace(at, 6, part); };
    std::vector<float> fused;
    for (const char* part : {"attn_q", "attn_k", "attn_v"}) {
      std::ranges::copy(values_of(*model.original.find_tensor(name_of(part))), std::back_inserter(fused));
      model.erase_tensor(name_of(part));
    }
    std::vector<std::size_t> dims = query.dims;
    dims.back() = dims.size() == 1 ? fused.size() : fused.size() / dims.front();
    model.set_tensor(name_of("attn_qkv"), dims, fused);
  }
  ASSERT_LT(model.tensors.size(), model.original.tensors().size());
  const Expected expected(GetParam());
  expect_close(Rig(model.save(scratch / "fused.gguf"), kernels::make_cpu_kernels(1)).logits_of(expected.tokens, 150),
               expected["logits"]);
}

// The bounds are about twice the errors of the golden with small biases.
TEST(Forward, LosesNothingToLargeKeyBiases) {
  for (const auto& [type, bound] : {std::pair(KvType::f16, 0.003), {KvType::q8_0, 0.02}, {KvType::q4_0, 0.3}}) {
    EXPECT_LT(error_with_large_biases(*load_engine({.model = golden("qwen2_large_biases"), .kv = type})), bound);
  }
}

TEST(Forward, KeepsOnlyLayersWithLargeKeyBiasesInF32) {
  const auto types_of = [](std::string_view name) {
    const Model model({.model = golden(name)});
    const StateLayout layout(model.shape(), model.weights(), *kernels::make_cpu_kernels(1), KvType::q8_0);
    std::vector<KvType> types;
    types.reserve(layout.kv_slots.size());
    for (const StateLayout::KvSlot& slot : layout.kv_slots) types.push_back(slot.shape.type);
    return types;
  };
  EXPECT_THAT(types_of("qwen2_large_biases"), testing::ElementsAre(KvType::f32, KvType::q8_0));
  EXPECT_THAT(types_of("qwen2"), testing::ElementsAre(KvType::q8_0, KvType::q8_0));
}

TEST(Forward, TakesFusedGateAndUpExperts) {
  const ScratchFolder scratch;
  EditedGguf model(golden("qwen3moe"));
  for (int layer = 0; layer < *model.original.integer("qwen3moe.block_count"); ++layer) {
    const std::string block = "blk." + std::to_string(layer);
    const GgufTensor& gate = *model.original.find_tensor(block + ".ffn_gate_exps.weight");
    const std::array halves{values_of(gate), values_of(*model.original.find_tensor(block + ".ffn_up_exps.weight"))};
    const std::size_t size = gate.dims[0] * gate.dims[1];
    std::vector<float> fused;
    for (std::size_t first = 0; first < halves[0].size(); first += size) {
      for (const auto& half : halves) fused.insert(fused.end(), half.begin() + first, half.begin() + first + size);
    }
    model.set_tensor(block + ".ffn_gate_up_exps.weight", {gate.dims[0], 2 * gate.dims[1], gate.dims[2]}, fused);
    model.erase_tensor(block + ".ffn_gate_exps.weight");
    model.erase_tensor(block + ".ffn_up_exps.weight");
  }
  const Expected expected("qwen3moe");
  expect_close(Rig(model.save(scratch / "fused.gguf"), kernels::make_cpu_kernels(1)).logits_of(expected.tokens, 150),
               expected["logits"]);
}
}  // namespace
}  // namespace engine::test
