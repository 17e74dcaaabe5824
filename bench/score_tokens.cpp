// Reads token ids from standard input, and writes the f32 logits that predict each from position FIRST on.
#include <fmt/core.h>

#include <cstdio>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "bench/arguments.h"
#include "engine/engine.h"
#include "support/os/hardware.h"

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(stderr, "usage: score_tokens MODEL FIRST < ids > logits\n");
    return 2;
  }
  const auto engine =
      engine::load_engine({.model = argv[1], .threads = support::performance_cores(), .draft = engine::Draft::off});
  const engine::Outcome outcome =
      engine::run(*engine, {.prompt = {{std::istream_iterator<engine::TokenId>(std::cin), {}}},
                            .score_from = bench::number_argument("FIRST", argv[2]),
                            .on_score = [](std::size_t, std::span<const float> logits) {
                              std::fwrite(logits.data(), sizeof(float), logits.size(), stdout);
                            }});
  if (outcome.finish == engine::Finish::failed) throw std::runtime_error(outcome.error);
} catch (const std::exception& error) {
  fmt::print(stderr, "score_tokens: {}\n", error.what());
  return 1;
}
