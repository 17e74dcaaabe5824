// A weight that is not a number must stop the job or change nothing. It must never give other text.
#pragma once

#include "models/convert/convert.h"
#include "tests/engine/running.h"

namespace engine::test {
// Spoils each chosen tensor of `options.model` in turn, at its start and at its end, with a NaN of either sign.
inline void expect_no_silent_damage(EngineOptions options, const std::function<bool(std::string_view)>& chosen) {
  const ScratchFolder scratch;
  using Picks = std::vector<std::pair<TokenId, float>>;
  const auto write = [&](Picks& picks) {
    const auto keep = [&](TokenId token, float log_probability) {
      picks.emplace_back(token, log_probability);
      return true;
    };
    return run(*load_engine(options), {.prompt = {Tokens{0} + random_tokens(8, 1)}, .max_tokens = 2, .on_token = keep});
  };
  Picks sound;
  write(sound);
  const Gguf original(options.model);
  const std::string whole = read_file(options.model);
  options.model = scratch / "damaged.gguf";
  int refusals = 0;
  const auto expect_noticed = [&](std::string_view name, std::size_t at, const char* nan) {
    write_file(options.model, std::string(whole).replace(at, 2, nan));
    Picks picks;
    if (const Outcome outcome = write(picks); outcome.finish == Finish::failed) {
      EXPECT_THAT(outcome.error, testing::HasSubstr("weights are damaged; fetch")) << name;
      ++refusals;
    } else {
      EXPECT_EQ(picks, sound) << name;
    }
  };
  for (const GgufTensor& tensor : original.tensors()) {
    if (!chosen(tensor.name)) continue;
    // Two bytes make a NaN of a half, which opens a Q8_0 block, or of the float whose upper half they are.
    const std::size_t first =
        tensor.bytes.data() - original.header().data() + (tensor.type == kernels::WeightType::f32 ? 2 : 0);
    expect_noticed(tensor.name, first, "\xFF\xFF");
    expect_noticed(tensor.name, first + tensor.bytes.size() - kernels::format_of(tensor.type).block_bytes, "\xFF\x7F");
  }
  EXPECT_GT(refusals, 0);
}

inline std::filesystem::path quantised_golden(std::string_view architecture, const ScratchFolder& scratch) {
  models::convert_checkpoint(golden(architecture, "checkpoint"), scratch / "q8_0.gguf");
  return scratch / "q8_0.gguf";
}
}  // namespace engine::test
