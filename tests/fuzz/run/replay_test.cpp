// The fuzzers' starting inputs, and seeded changes of them, with any compiler and without libFuzzer.
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <random>

#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {
class Replay : public testing::TestWithParam<const Target*> {};
INSTANTIATE_TEST_SUITE_P(Fuzz, Replay, testing::ValuesIn(targets),
                         [](const auto& test) { return std::string(test.param->name); });

TEST_P(Replay, KeepsItsPromises) {
  spdlog::set_level(spdlog::level::off);
  std::mt19937 random(1);
  int accepted = 0;
  for (const std::string& input : GetParam()->starting_inputs()) {
    accepted += GetParam()->run(input) ? 1 : 0;
    for (int round = 0; round < 50 && !input.empty(); ++round) {
      std::string changed = input;
      changed[random() % input.size()] ^= static_cast<char>(1 << random() % 8);
      if (round % 8 == 0) changed.erase(random() % input.size(), random() % 16);
      EXPECT_NO_THROW(GetParam()->run(changed)) << round;
    }
  }
  EXPECT_GT(accepted, 0) << "no starting input gets past the first checks";
}
}  // namespace
}  // namespace fuzz
