// Our conversion of the golden checkpoints against llama.cpp's, and what it refuses.
#include "models/convert/convert.h"

#include <gmock/gmock.h>

#include <cstring>

#include "engine/model/hyperparameters.h"
#include "models/convert/rows.h"
#include "models/convert/safetensors.h"
#include "models/convert/tokenizer_keys.h"
#include "tests/engine/model_files.h"

namespace models {
namespace {
namespace fs = std::filesystem;
using kernels::WeightType;

std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  const auto at = text.find(old_part);
  EXPECT_NE(at, std::string::npos) << old_part;
  return at == std::string::npos ? text : text.replace(at, old_part.size(), new_part);
}

class Conversion : public testing::Test {
 protected:
  void copy_checkpoint(std::string_view architecture) const {
    fs::remove_all(folder);
    fs::copy(engine::test::golden(architecture, "checkpoint"), folder);
  }
  void edit(std::string_view file, std::string_view old_part, std::string_view new_part) const {
    engine::test::write_file(folder / file, replaced(engine::test::read_file(folder / file), old_part, new_part));
  }
  engine::Gguf convert(const ConvertOptions& options = {}) const {
    convert_checkpoint(folder, output, options);
    return engine::Gguf(output);
  }

  support::ScratchFolder scratch;
  const fs::path folder = scratch / "checkpoint";
  const fs::path output = scratch / "model.gguf";
};

class GoldenConversion : public Conversion, public testing::WithParamInterface<const char*> {
 protected:
  GoldenConversion() { copy_checkpoint(GetParam()); }
  const engine::Gguf theirs{engine::test::golden(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(Each, GoldenConversion, testing::ValuesIn(engine::test::architectures),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(GoldenConversion, GivesTheSameTensorsAsLlamaCpp) {
  const engine::Gguf ours = convert({.type = WeightType::f32});
  EXPECT_EQ(ours.tensors().size(), theirs.tensors().size());
  for (const engine::GgufTensor& wanted : theirs.tensors()) {
    SCOPED_TRACE(wanted.name);
    const engine::GgufTensor* made = ours.find_tensor(wanted.name);
    ASSERT_NE(made, nullptr);
    EXPECT_EQ(made->dims, wanted.dims);
    if (wanted.name.ends_with("ssm_a")) {  // Two libraries' exp may differ in the last bit.
      EXPECT_THAT(engine::test::values_of(*made),
                  testing::Pointwise(testing::FloatEq(), engine::test::values_of(wanted)));
    } else {
      EXPECT_TRUE(std::ranges::equal(made->bytes, wanted.bytes));
    }
  }
}

TEST_P(GoldenConversion, GivesTheSameKeysAsLlamaCpp) {
  const engine::Gguf ours = convert({.type = WeightType::f32});
  for (const engine::GgufKey& wanted : theirs.keys()) {
    const bool is_label = wanted.name.starts_with("general.") && wanted.name != "general.architecture";
    const bool is_unused = wanted.name.ends_with(".vocab_size") || wanted.name == "qwen3moe.feed_forward_length";
    // llama.cpp describes a dense Granite as it would a hybrid: with Mamba's sizes, and KV heads for each layer.
    const bool is_for_hybrids = wanted.name.starts_with("granite.ssm.") || wanted.name.starts_with("granite.expert_") ||
                                wanted.name == "granite.rope.scaling.finetuned" ||
                                wanted.name == "granite.attention.head_count_kv";
    if (is_label || is_unused || is_for_hybrids) continue;
    const auto made = std::ranges::find(ours.keys(), wanted.name, &engine::GgufKey::name);
    EXPECT_TRUE(made != ours.keys().end() && std::ranges::equal(made->value, wanted.value)) << wanted.name;
  }
}

TEST_P(GoldenConversion, QuantisesOnlyTheLargeMatrices) {
  const engine::Gguf ours = convert();
  for (const engine::GgufTensor& made : ours.tensors()) {
    const auto is = [&](const char* part) { return made.name.find(part) != std::string::npos; };
    const bool stays_exact = made.dims.size() == 1 || is("gate_inp") || is("conv1d");
    EXPECT_EQ(made.type, stays_exact ? WeightType::f32 : WeightType::q8_0) << made.name;
    const std::vector<float> values = engine::test::values_of(made);
    const std::vector<float> wanted = engine::test::values_of(*theirs.find_tensor(made.name));
    EXPECT_TRUE(std::ranges::equal(values, wanted, [](float a, float b) { return std::abs(a - b) < 0.006F; }))
        << made.name;
  }
}

TEST(Quantisation, RoundsHalvesAwayFromZeroAndSurvivesTinyBlocks) {
  std::vector<float> weights = {127, 0.5F, -0.5F, 2.5F, 0.49999997F, -126.5F};
  weights.resize(32);
  weights.resize(64, 1e-38F);
  std::vector<float> decoded(64);
  const TensorRows rows{{64},
                        [&](std::span<float> values, std::size_t) { std::ranges::copy(weights, values.begin()); }};
  encoded("t", rows, WeightType::q8_0).write([&](auto blocks) {
    kernels::decode(decoded, WeightType::q8_0, blocks.data());
  });
  std::vector<float> wanted = {127, 1, -1, 3, 0, -127};
  wanted.resize(64);
  EXPECT_EQ(decoded, wanted);
}

TEST_F(Conversion, ReportsProgressAndKeepsTheOldFileIfAbandoned) {
  copy_checkpoint("qwen3");
  engine::test::write_file(output, "old");
  const auto abandon = [](std::size_t done, std::size_t total) {
    EXPECT_EQ(done, total);
    throw support::Error("stopped", "start again");
  };
  EXPECT_THAT([&] { convert({.progress = abandon}); }, engine::test::is_refused("stopped"));
  EXPECT_EQ(engine::test::read_file(output), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

TEST_F(Conversion, LeavesOutAnMtpLayerThatOnlyTheConfigHas) {
  copy_checkpoint("qwen35");
  for (std::string weights = engine::test::read_file(folder / "model.safetensors");
       weights.find("\"mtp.") != std::string::npos;) {
    weights = replaced(weights, "\"mtp.", "\"visual.");
    std::uint64_t header_size = 0;
    std::memcpy(&header_size, weights.data(), sizeof header_size);
    header_size += 3;
    std::memcpy(weights.data(), &header_size, sizeof header_size);
    engine::test::write_file(folder / "model.safetensors", weights);
  }
  const engine::Gguf ours = convert();
  EXPECT_EQ(ours.integer("qwen35.block_count"), 4);
  EXPECT_EQ(ours.integer("qwen35.nextn_predict_layers"), std::nullopt);
}

TEST_F(Conversion, TakesTheBeginTokenFromThePostProcessor) {
  copy_checkpoint("llama");
  edit("tokenizer.json", R"("post_processor": null)",
       R"("post_processor": {"single": [{"SpecialToken": {"id": "<|im_start|>"}}]})");
  const engine::Gguf ours = convert();
  EXPECT_EQ(ours.integer("tokenizer.ggml.add_bos_token"), 1);
  EXPECT_EQ(ours.integer("tokenizer.ggml.bos_token_id"), 301);
}

TEST_F(Conversion, PassesOnYarnsOptionalSettings) {
  copy_checkpoint("qwen3_yarn");
  edit("config.json", R"("factor": 4.0)", R"("factor": 8, "attention_factor": 1.5, "beta_fast": 8, "beta_slow": 2)");
  const engine::Hyperparameters shape = engine::read_hyperparameters(convert());
  EXPECT_EQ(shape.context_tokens, 8 * 1024);
  EXPECT_EQ(shape.rope.magnitude, 1.5);
  // From transformers, for the pairs on and around the ramp.
  const std::vector<double> frequencies = shape.rope.frequencies();
  EXPECT_THAT(std::vector(frequencies.begin() + 4, frequencies.begin() + 10),
              testing::Pointwise(testing::DoubleNear(1e-7),
                                 {0.10000000, 0.05623413, 0.02239947, 0.00740950, 0.00125000, 0.00070293}));
}

TEST_F(Conversion, JudgesAModelFromItsConfigAlone) {
  const std::string config = engine::test::read_file(engine::test::golden("qwen3moe", "checkpoint/config.json"));
  EXPECT_NO_THROW(require_convertible_config("\xEF\xBB\xBF" + config + "\r\n"));
  // Of two equal keys the later counts.
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("model_type": "gemma3")", "'gemma3' is not supported; choose a model whose type is one of qwen3_5_moe"},
      {R"("architectures": ["Qwen3MoeForSequenceClassification"])", "generates text"},
      {R"("rope_scaling": {"type": "linear", "factor": 4})", "'linear' RoPE scaling"},
      {R"("rope_scaling": {"type": "yarn"})", "'factor' is missing"},
      {R"("rope_scaling": {"type": "yarn", "factor": 0.5})", "'factor' is not 1 or more"},
      {R"("rope_scaling": {"type": "yarn", "factor": 4, "mscale": 1})", "a variant of YaRN"},
      {R"("rope_parameters": {"rope_type": "llama3"})", "'llama3' RoPE scaling"},
      {R"("use_sliding_window": true, "sliding_window": 512)", "a sliding window"},
      {R"("layer_types": ["full_attention", "sliding_attention"])", "'sliding_attention' layers"},
      {R"("quantization_config": {"quant_method": "fp8"})", "quantised safetensors"},
      {R"("hidden_act": "gelu")", "'gelu'"},
      {R"("attention_bias": true)", "attention biases"},
      {R"("norm_topk_prob": false)", "do not sum to 1"},
      {R"("mlp_only_layers": [0])", "dense layers"},
      {R"("hidden_size": 100)", "multiples of 32"},
      {R"("num_attention_heads": 0)", "'num_attention_heads' is not a whole number"},
      {R"("num_hidden_layers": 1e99)", "'num_hidden_layers' is not a whole number"},
      {R"("num_key_value_heads": 3)", "do not divide"},
      {R"("rms_norm_eps": -1)", "'rms_norm_eps' is not between"},
      {R"("rope_theta": "high")", "config.json is damaged"},
      {"oops", "config.json is damaged"},
  };
  for (const auto& change : cases) {
    EXPECT_THAT([&] { require_convertible_config(replaced(config, "}", ", " + change.first + "}")); },
                engine::test::is_refused(change.second));
  }
}

TEST_F(Conversion, RefusesGranitesThatAreNotDense) {
  const std::string config = engine::test::read_file(engine::test::golden("granite", "checkpoint/config.json"));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("layer_types": ["mamba", "attention"])", "Mamba layers, which foretype cannot run; choose a dense Granite"},
      {R"("layer_types": null)", "Mamba layers"},
      {R"("num_local_experts": 64)", "mixture of experts"},
      {R"("position_embedding_type": "nope")", "attention without RoPE"},
      {R"("logits_scaling": 0)", "'logits_scaling' is not a positive number"},
  };
  for (const auto& change : cases) {
    EXPECT_THAT([&] { require_convertible_config(replaced(config, "}", ", " + change.first + "}")); },
                engine::test::is_refused(change.second));
  }
}

// Granite 4.1 has the same maths as 4.0, but names its tensors as Llama does.
TEST_F(Conversion, TakesAGraniteWithLlamasTensors) {
  copy_checkpoint("llama");
  edit("config.json", R"("model_type": "llama")", R"("model_type": "granite", "logits_scaling": 8)");
  const engine::Gguf ours = convert();
  EXPECT_EQ(ours.number("granite.logit_scale"), 8);
  EXPECT_EQ(ours.number("granite.attention.scale"), 1);
  EXPECT_EQ(ours.tensors().size(), engine::Gguf(engine::test::golden("llama")).tensors().size());
}

TEST_F(Conversion, KnowsTheSplitsOfMellumAndSeedCoder) {
  const std::string mellum = R"({"model": {"type": "BPE"}, "pre_tokenizer": {"type": "ByteLevel", "use_regex": true}})";
  EXPECT_EQ(identify_split(mellum).name, "gpt-2");
  EXPECT_THAT([&] { identify_split(replaced(mellum, "true", "false")); },
              engine::test::is_refused("an unsupported way"));

  const std::string seed_coder =
      R"json({"model": {"type": "BPE"}, "normalizer": {"type": "NFC"}, "pre_tokenizer": {"type": "Sequence", )json"
      R"json("pretokenizers": [{"type": "Split", "behavior": "Isolated", "pattern": {"Regex": )json"
      R"json("(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1}| ?[^\\s\\p{L}\\p{N}\r\n]+|)json"
      R"json(\\s*[\r\n]+|\\s+(?!\\S)|\\s+"}}, {"type": "ByteLevel", "use_regex": false}]}})json";
  EXPECT_EQ(identify_split(seed_coder).name, "seed-coder");
}

TEST_F(Conversion, RefusesTokenizersThatItWouldNotImitate) {
  const std::string tokenizer = engine::test::read_file(engine::test::golden("qwen3", "checkpoint/tokenizer.json"));
  const auto check_compatibility = [&](const char* old_part, const char* new_part) {
    return [=] { require_convertible_tokenizer(replaced(tokenizer, old_part, new_part)); };
  };
  EXPECT_THAT(check_compatibility("\"BPE\"", "\"Unigram\""), engine::test::is_refused("no byte-level BPE"));
  EXPECT_THAT(check_compatibility("ByteLevel", "Metaspace"), engine::test::is_refused("no byte-level BPE"));
  EXPECT_THAT(check_compatibility("'ll|", ""), engine::test::is_refused("splits text in an unsupported way"));
  EXPECT_THAT(check_compatibility("NFC", "NFKC"), engine::test::is_refused("splits text in an unsupported way"));
}

TEST_F(Conversion, SaysWhatIsWrongWithABrokenCheckpoint) {
  const std::vector<std::array<const char*, 5>> cases = {
      {"qwen3", "config.json", "\"intermediate_size\": 96", "\"intermediate_size\": 32",
       "config.json implies [32, 64]"},
      {"qwen3", "config.json", "\"num_hidden_layers\": 2", "\"num_hidden_layers\": 3", "lacks the tensor 'layers.2."},
      {"qwen3", "config.json", "\"num_hidden_layers\": 2", "\"num_hidden_layers\": 1", "has no place in a qwen3 model"},
      {"qwen3", "config.json", "true", "false", "lacks the tensor 'lm_head.weight'"},
      {"qwen3", "model.safetensors", "\"BF16\"", "\"I16\" ", "has the type I16"},
      {"qwen3", "model.safetensors", "[320,64]", "[321,64]", "does not have the size of its shape"},
      {"qwen3", "model.safetensors", "[320,64]", "[3e2,64]", "model.safetensors is damaged"},
      {"qwen3", "model.safetensors", "[320,64]", "[-32,64]", "model.safetensors is damaged"},
      {"qwen3", "model.safetensors", "\"dtype\"", "\"dtipe\"", "model.safetensors is damaged"},
      {"qwen3", "model.safetensors", "[0,40960]", "[2,40962]", "overlap"},
      {"qwen3", "tokenizer.json", "\"id\": 300", "\"id\": 1e99", "tokenizer.json is damaged"},
      {"qwen3", "model.safetensors", "{", "[", "model.safetensors is damaged"},
      {"qwen3", "tokenizer.json", "\"id\": 300", "\"id\": 900", "has the id 900"},
      {"qwen35moe", "model.safetensors.index.json", "model-00001", "../model-00001", "names the file '../model"},
      {"qwen35moe", "model.safetensors.index.json", "model-00001", "model-00003", "No such file"},
  };
  for (const auto& [architecture, file, old_part, new_part, words] : cases) {
    copy_checkpoint(architecture);
    edit(file, old_part, new_part);
    EXPECT_THAT([&] { convert(); }, engine::test::is_refused(words));
  }

  copy_checkpoint("qwen3");
  const std::string weights = engine::test::read_file(folder / "model.safetensors");
  const std::string cut = weights.substr(0, weights.size() - 2);
  const std::vector<std::pair<std::string, std::string>> damage = {{"", "cut short"},
                                                                   {weights.substr(0, 100), "cut short"},
                                                                   {cut, "past the end"},
                                                                   {cut + "\xFF\xFF", "undefined value"}};
  for (const auto& [contents, words] : damage) {
    engine::test::write_file(folder / "model.safetensors", contents);
    EXPECT_THAT([&] { convert(); }, engine::test::is_refused(words));
  }
  EXPECT_FALSE(fs::exists(output));
}

TEST_F(Conversion, RefusesWeightsWhereverTheyAreCutOff) {
  const std::string header = R"({"a":{"dtype":"F16","shape":[4,2],"data_offsets":[0,16]},)"
                             R"("b":{"dtype":"F32","shape":[3],"data_offsets":[16,28]}})";
  const std::string whole = static_cast<char>(header.size()) + std::string(7, '\0') + header + std::string(28, '\0');
  const auto open = [&] { return Safetensors(scratch.path()).tensors.size(); };
  for (std::size_t size = 0; size < whole.size(); ++size) {
    engine::test::write_file(scratch / "model.safetensors", whole.substr(0, size));
    ASSERT_THAT(open, engine::test::is_refused("cut short")) << size;
  }
  engine::test::write_file(scratch / "model.safetensors", whole);
  EXPECT_EQ(open(), 2);

  engine::test::write_file(scratch / "model.safetensors", std::string("\0\0\0\7", 4));
  fs::resize_file(scratch / "model.safetensors", 1 << 27);
  EXPECT_THAT(open, engine::test::is_refused("a header of over 100 MB"));
}

TEST(CheckpointFiles, AreOnlyThoseThatTheConversionReads) {
  for (const auto& file : fs::directory_iterator(engine::test::golden("qwen35moe", "checkpoint"))) {
    EXPECT_TRUE(is_checkpoint_file(file.path().filename().string())) << file;
  }
  EXPECT_TRUE(is_checkpoint_file("model.safetensors-00001-of-00001.safetensors"));
  for (const char* path : {"README.md", "onnx/config.json", "model/x.safetensors", "consolidated.safetensors"}) {
    EXPECT_FALSE(is_checkpoint_file(path)) << path;
  }
}
}  // namespace
}  // namespace models
