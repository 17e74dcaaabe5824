// A model that the forward pass cannot run is refused when it is loaded, with the cause.
#include "tests/engine/damaged_weights.h"
#include "tests/engine/tiny_model.h"

namespace engine::test {
namespace {
void expect_refused(const std::function<void(EditedGguf&)>& edit, const std::string& words,
                    std::string_view original = "qwen35moe") {
  const ScratchFolder scratch;
  EditedGguf model(golden(original));
  edit(model);
  EXPECT_THAT([&] { return load_engine({.model = model.save(scratch / "model.gguf")}); }, is_refused(words));
}

TEST(Model, RefusesOtherArchitecturesAndLinearRope) {
  expect_refused([](EditedGguf& m) { m.metadata.set_string("general.architecture", "gemma3"); },
                 "architecture 'gemma3'");
  expect_refused([](EditedGguf& m) { m.metadata.set_string("qwen35moe.rope.scaling.type", "linear"); },
                 "'linear' RoPE");
  expect_refused([](EditedGguf& m) { m.metadata.set_number("qwen35moe.rope.scaling.factor", 4); }, "'linear' RoPE");
  expect_refused([](EditedGguf& m) { m.metadata.set_string("general.architecture", "\x1b[2J"); }, "'?[2J'");
}

TEST(Model, RefusesGranitesThatAreNotDense) {
  for (const char* name : {"granitehybrid", "granitemoe"}) {
    expect_refused([&](EditedGguf& m) { m.metadata.set_string("general.architecture", name); },
                   "choose a dense Granite");
  }
  const std::string kv_heads = "granite.attention.head_count_kv";
  expect_refused([&](EditedGguf& m) { m.metadata.set_integers(kv_heads, {0, 1}); }, "not the same for every layer",
                 "granite");
  expect_refused([&](EditedGguf& m) { m.metadata.set_integers(kv_heads, {0, 0}); }, "out of range", "granite");
  expect_refused([](EditedGguf& m) { m.metadata.set_flag("granite.rope.scaling.finetuned", false); }, "turns RoPE off",
                 "granite");
  expect_refused([](EditedGguf& m) { m.metadata.erase("granite.logit_scale"); }, "logit_scale is missing", "granite");
}

TEST(Model, RefusesYarnThatItWouldGetWrong) {
  const std::pair<std::string, float> cases[] = {
      {"factor", 0.5}, {"factor", 1e30}, {"yarn_beta_fast", 0}, {"yarn_ext_factor", 0}, {"yarn_log_multiplier", 0.1}};
  for (const auto& bad : cases) {
    expect_refused([&](EditedGguf& m) { m.metadata.set_number("qwen3.rope.scaling." + bad.first, bad.second); },
                   bad.first, "qwen3_yarn");
  }
}

TEST(Model, RefusesSizesThatDoNotFit) {
  const std::pair<std::string, int> cases[] = {{"embedding_length", 0},        {"attention.head_count_kv", 3},
                                               {"attention.key_length", 24},   {"rope.dimension_count", 9999},
                                               {"expert_used_count", 999},     {"nextn_predict_layers", 99},
                                               {"ssm.group_count", 3},         {"ssm.inner_size", 16},
                                               {"full_attention_interval", 0}, {"block_count", 1 << 30}};
  for (const auto& bad : cases) {
    expect_refused([&](EditedGguf& m) { m.metadata.set_integer("qwen35moe." + bad.first, bad.second); }, bad.first);
  }
}

TEST(Model, RefusesEveryMissingOrMisshapenTensor) {
  const Gguf original(golden("qwen35moe"));
  for (const GgufTensor& tensor : original.tensors()) {
    const std::string name(tensor.name);
    expect_refused([&](EditedGguf& m) { m.set_tensor(name, {3, 5}, std::vector<float>(15)); }, name);
    const bool optional =
        name == "output.weight" || name.ends_with("eh_proj.weight") || name.ends_with("shared_head_norm.weight");
    if (!optional) expect_refused([&](EditedGguf& m) { m.erase_tensor(name); }, name);
  }
}

TEST(Model, RunsAtWidthsThatFitNoVector) {
  const ScratchFolder scratch;
  for (const TinyModel& tiny : {TinyModel{false, 1, 1}, TinyModel{true, 3, 17, 1}, TinyModel{true, 33, 1, 9}}) {
    const EngineOptions options{.model = tiny.save(scratch / "model.gguf"), .threads = 2};
    const Output output = generate(*load_engine(options), {{0, 1, 2}});
    EXPECT_EQ(output.tokens.size(), 4) << output.outcome.error;
    EXPECT_TRUE(output.logits == generate_cold(options, {0, 1, 2}).logits);
  }
}

TEST(Model, HidesNoWeightThatIsNotANumber) {
  const ScratchFolder scratch;
  const auto all = [](std::string_view) { return true; };
  for (const char* architecture : {"qwen35moe", "qwen2"}) {
    expect_no_silent_damage({.model = golden(architecture), .kv = KvType::f16}, all);
    expect_no_silent_damage({.model = quantised_golden(architecture, scratch)}, all);
  }
}

TEST(Model, ExplainsWhatIsWrongWithAnMtpFile) {
  EXPECT_THAT([] { return load_engine({.model = golden("qwen35moe", "mtp-sidecar.gguf")}); },
              is_refused("only an MTP layer"));
  EXPECT_THAT([] { return load_engine({.model = golden("qwen3"), .draft = Draft::mtp}); },
              is_refused("has no MTP layer"));
  EXPECT_THAT([] { return load_engine({.model = golden("qwen35"), .mtp_sidecar = golden("qwen3")}); },
              is_refused("holds no MTP layer"));
}
}  // namespace
}  // namespace engine::test
