// Reads token ids from standard input, and writes the f32 logits that predict each from position FIRST on.
#include <cstdio>
#include <iostream>
#include <iterator>
#include <string>

#include "engine/engine.h"
#include "support/hardware.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: score_tokens MODEL FIRST < ids > logits\n";
    return 2;
  }
  const auto engine =
      engine::load_engine({.model = argv[1], .threads = support::performance_cores(), .draft = engine::Draft::off});
  const engine::Outcome outcome =
      engine::run(*engine, {.prompt = {{std::istream_iterator<engine::TokenId>(std::cin), {}}},
                            .score_from = std::stoul(argv[2]),
                            .on_score = [](std::size_t, std::span<const float> logits) {
                              std::fwrite(logits.data(), sizeof(float), logits.size(), stdout);
                            }});
  std::cerr << outcome.error;
  return outcome.finish == engine::Finish::failed ? 1 : 0;
}
