// Types the first LINES lines of function bodies again on nothing but the first frame after a jump, once for each size
// of that frame. It prints a line for each body, and then what each size gains over the first, in points of the keys
// that the whole bodies take.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <span>

#include "bench/arguments.h"
#include "completion/quality/typing_benchmark.h"
#include "support/text/ascii.h"
#include "support/text/lines.h"

namespace {
using completion::quality::Body;
using completion::quality::Estimate;
using completion::quality::Tally;
using completion::quality::TypingRun;

void compare_sizes(const std::shared_ptr<engine::Engine>& engine, std::size_t functions, std::size_t lines,
                   std::string_view sizes, std::span<char*> repositories) {
  std::vector<TypingRun> runs;
  for (const std::string_view size : support::split(sizes, ',')) {
    runs.push_back(
        {.options = {.pace = {.first_frame_tokens = bench::number_argument("SIZE", size)}}, .pauses = false});
  }
  std::vector<std::vector<Tally>> tallies(runs.size());
  for (const char* const repository : repositories) {
    const std::filesystem::path root = std::filesystem::canonical(repository);
    for (Body& body : completion::quality::choose_bodies({.folders = {root}}, functions, 0)) {
      const Tally unaided(retype(body, completion::quality::Habit::by_line, [](const std::string&, std::size_t cursor) {
        return completion::Suggestion{cursor, cursor};
      }));
      body.text.resize(support::line_end(body.text, support::lines_down(body.text, 0, lines - 1)));
      auto row = tallies.begin();
      fmt::print("{}/{}", root.filename().string(), body.name);
      for (const auto& looks : completion::quality::type_body(engine, root, body, runs)) {
        Tally& tally = row++->emplace_back(looks);
        fmt::print("\t{} keys for {} of {}", tally.keys, tally.written, unaided.written);
        tally.written = unaided.written;
      }
      fmt::print("\n");
      std::fflush(stdout);
    }
  }
  for (std::size_t index = 1; index < runs.size(); ++index) {
    const Estimate gain = more_keys_saved(tallies[index], tallies.front());
    fmt::print("{} tokens: {:+.1f} points ({:+.1f} to {:+.1f})\n", *runs[index].options.pace.first_frame_tokens,
               100 * gain.value, 100 * gain.low, 100 * gain.high);
  }
}
}  // namespace

int main(int argc, char** argv) {
  const std::span<char*> words(argv, argc);
  if (words.size() < 7) {
    std::cerr << "usage: first_frames MODEL THREADS FUNCTIONS LINES SIZE,SIZE... REPOSITORY...\n";
    return 2;
  }
  try {
    compare_sizes(engine::load_engine({.model = words[1], .threads = bench::number_argument("THREADS", words[2])}),
                  bench::number_argument("FUNCTIONS", words[3]),
                  std::max<std::size_t>(bench::number_argument("LINES", words[4]), 1), words[5], words.subspan(6));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
