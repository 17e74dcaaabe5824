// Replays rewrites through the copy drafter, with the known result in the place of a model. bench/replay.py drives it.
// Standard input holds old and new texts in turn, each ended by a NUL. A line is printed for each pair: output tokens,
// forward passes, rows checked, and the time in plain steps.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <string>

#include "bench/arguments.h"
#include "engine/decode/copy_drafter.h"
#include "engine/decode/copy_width.h"
#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace {
void replay(std::span<const engine::TokenId> original, std::span<const engine::TokenId> output,
            const engine::CopyWidth& width) {
  engine::CopyDrafter drafter({}, original);
  std::size_t passes = 0;
  std::size_t rows = 0;
  double steps = 0;
  // The prompt's own pass gives the first token, and the last pass must give the stop token too.
  drafter.follow(output.front());
  for (std::size_t done = 1; done <= output.size(); ++passes) {
    const engine::CopyDrafter::Guess guess = drafter.guess(engine::CopyDrafter::widest);
    const std::span<const engine::TokenId> drafts = guess.tokens.first(width.choose(guess.chances).drafts);
    const std::size_t end = done + 1 + (std::ranges::mismatch(drafts, output.subspan(done)).in1 - drafts.begin());
    rows += 1 + drafts.size();
    steps += width.plain_steps(drafts.size());
    for (; done < end; ++done) {
      if (done < output.size()) drafter.follow(output[done]);
    }
  }
  fmt::print("{} {} {} {:.2f}\n", output.size(), passes, rows, steps);
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw support::Error("no vocabulary is named", "run `replay_drafts MODEL.gguf [COST]`");
  const engine::Tokenizer tokenizer{engine::Gguf(argv[1])};
  const engine::CopyWidth width =
      argc > 2 ? engine::CopyWidth(bench::number_argument<double>("COST", argv[2])) : engine::CopyWidth();
  for (std::string before, after; std::getline(std::cin, before, '\0') && std::getline(std::cin, after, '\0');)
    replay(tokenizer.encode(before), tokenizer.encode(after), width);
} catch (const std::exception& error) {
  fmt::print(stderr, "replay_drafts: {}\n", error.what());
  return 1;
}
