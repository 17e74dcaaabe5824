// Which model a machine gets, and which of a repository's files a name picks.
#include <gmock/gmock.h>

#include "models/catalogue.h"
#include "models/chat_model.h"
#include "models/store.h"
#include "models/variants.h"
#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"
#include "tests/support/scoped_variables.h"
#include "tests/support/scratch_folder.h"

namespace models {
namespace {
Machine machine(std::size_t cores, std::size_t memory_gib, std::size_t video_memory_gib = 0) {
  return {.cores = cores, .memory_bytes = memory_gib << 30, .video_memory_bytes = video_memory_gib << 30};
}

std::string picked(const std::vector<std::string>& paths, const std::optional<std::string>& quant) {
  const std::optional<Variant> variant = choose_variant(model_variants(paths), quant);
  return variant ? variant->files.front() : "nothing";
}

struct ScratchHome {
  support::ScratchFolder folder;
  support::Environment::Variables variables{
      {"HOME", folder.path()}, {"XDG_CACHE_HOME", ""},        {"XDG_CONFIG_HOME", ""}, {"HF_HOME", ""},
      {"HF_HUB_CACHE", ""},    {"HUGGINGFACE_HUB_CACHE", ""}, {"LLAMA_CACHE", ""}};
  support::ScopedVariables environment{variables};
};

// Puts a tiny model where the catalogue's would be, and gives its path.
std::filesystem::path put(std::string_view name, const std::filesystem::path& root) {
  const Source source = parse_source(find_in_catalogue(name)->source);
  std::filesystem::path path =
      root / support::lower_case(source.repository) / ("m-" + source.quant.value_or("Q8_0") + ".gguf");
  support::create_folder(path.parent_path());
  std::filesystem::copy_file("tests/goldens/qwen2/model.gguf", path);
  return path;
}

TEST(DefaultModel, IsThe35BOnlyWhereAGpuAndTheMemoryCarryIt) {
  EXPECT_EQ(default_model(machine(6, 32, 12)).name, "qwen3.6-35b-a3b");
  EXPECT_EQ(default_model(machine(8, 16, 24)).name, "qwen3.6-35b-a3b-q3");
  EXPECT_EQ(default_model(machine(6, 16, 12)).name, "qwen3.6-35b-a3b-iq3");
  EXPECT_EQ(default_model(machine(4, 8, 12)).name, "qwen2.5-coder-1.5b");
  EXPECT_EQ(default_model(machine(8, 64, 4)).name, "qwen2.5-coder-1.5b");
  EXPECT_EQ(default_model(machine(32, 256)).name, "qwen2.5-coder-1.5b");
  EXPECT_EQ(default_model(machine(2, 24)).name, "qwen2.5-coder-0.5b");
  EXPECT_EQ(default_model(machine(8, 1)).name, "starter");
}

TEST(ChatModel, IsTheBestThatFitsBesideTheDefault) {
  const auto offered = [](const Machine& machine) {
    const CatalogueEntry* chat = chat_model_beside(default_model(machine).bytes, machine);
    return chat == nullptr ? "none" : chat->name;
  };
  EXPECT_EQ(offered(machine(2, 24)), "qwen3.5-0.8b");
  EXPECT_EQ(offered(machine(32, 256)), "qwen3.5-0.8b");
  EXPECT_EQ(offered(machine(4, 8, 12)), "qwen3.5-4b");
  EXPECT_EQ(offered(machine(8, 4)), "granite-4.0-350m");
  EXPECT_EQ(offered(machine(8, 1)), "none");
}

TEST(BestStoredModel, IsQuickThenSlowThenTheStarterThenTooLarge) {
  const ScratchHome home;
  const auto store = [](std::string_view name) { put(name, models_folder()); };
  EXPECT_FALSE(best_stored_model(machine(2, 8)));
  store("qwen3.6-35b-a3b");
  EXPECT_EQ(best_stored_model(machine(2, 8))->name, "qwen3.6-35b-a3b");
  store("starter");
  EXPECT_EQ(best_stored_model(machine(2, 8))->name, "starter");
  EXPECT_EQ(best_stored_model(machine(2, 64))->name, "qwen3.6-35b-a3b");
  store("qwen2.5-coder-0.5b");
  EXPECT_EQ(best_stored_model(machine(2, 64))->name, "qwen2.5-coder-0.5b");
  EXPECT_EQ(best_stored_model(machine(2, 64, 12))->name, "qwen3.6-35b-a3b");
}

TEST(BestStoredModel, IsAnotherProgramsOnlyIfQuickHere) {
  const ScratchHome home;
  put("qwen3.6-35b-a3b", home.folder / ".lmstudio/models");
  EXPECT_FALSE(best_stored_model(machine(2, 8)));
  EXPECT_FALSE(best_stored_model(machine(2, 64)));
  EXPECT_EQ(best_stored_model(machine(2, 64, 12))->name, "qwen3.6-35b-a3b");
}

TEST(BestStoredModel, IsADamagedOneLast) {
  const ScratchHome home;
  std::filesystem::resize_file(put("qwen2.5-coder-0.5b", models_folder()), 1000);
  EXPECT_EQ(best_stored_model(machine(2, 8))->name, "qwen2.5-coder-0.5b");
  put("starter", models_folder());
  EXPECT_EQ(best_stored_model(machine(2, 8))->name, "starter");
}

TEST(Variants, AQuantIsMatchedAsWholeWordsInAnyCase) {
  const std::vector<std::string> paths = {"m-BF16.gguf",     "m-UD-Q4_K_M.gguf", "m-Q4_K_M.gguf", "m.q8_0.gguf",
                                          "mmproj-F16.gguf", "mtp-m-Q4_0.gguf",  "m-IQ4_XS.gguf"};
  EXPECT_EQ(picked(paths, "q4_k_m"), "m-Q4_K_M.gguf");
  EXPECT_EQ(picked(paths, "UD-Q4_K_M"), "m-UD-Q4_K_M.gguf");
  EXPECT_EQ(picked(paths, "Q8_0"), "m.q8_0.gguf");
  EXPECT_EQ(picked(paths, "m-BF16.gguf"), "m-BF16.gguf");
  EXPECT_EQ(picked(paths, std::nullopt), "m-Q4_K_M.gguf");
  for (const char* absent : {"Q4_K", "F16", "Q4_0", "Q4_XS"}) EXPECT_EQ(picked(paths, absent), "nothing") << absent;

  const std::vector<Variant> variants = model_variants(paths);
  for (const Variant& variant : variants) EXPECT_EQ(picked(paths, quant_of(variant, variants)), variant.files.front());
}

TEST(Variants, WithoutAQuantTheBestMixThatCanBeReadIsPicked) {
  std::vector<std::string> paths = {"m-UD-IQ1_M.gguf", "m-UD-IQ2_XXS.gguf"};
  EXPECT_EQ(picked(paths, std::nullopt), "nothing");
  for (const char* better : {"m-Q2_K.gguf", "m-BF16.gguf", "m-UD-IQ3_XXS.gguf", "m-UD-Q3_K_XL.gguf", "m-MXFP4_MOE.gguf",
                             "m-Q4_1.gguf", "m-IQ4_XS.gguf", "m-Q5_1.gguf", "m-UD-Q4_K_M.gguf"}) {
    paths.emplace_back(better);
    EXPECT_EQ(picked(paths, std::nullopt), better);
  }
}

TEST(Variants, ShardsCountOnlyWhenAllAreThere) {
  std::vector<std::string> paths = {"Q8_0/m-00003-of-00003.gguf", "Q8_0/m-00001-of-00003.gguf"};
  EXPECT_EQ(picked(paths, "Q8_0"), "nothing");
  paths.emplace_back("Q8_0/m-00002-of-00003.gguf");
  EXPECT_THAT(choose_variant(model_variants(paths), "Q8_0")->files, testing::ElementsAre(paths[1], paths[2], paths[0]));
}
}  // namespace
}  // namespace models
