// Completes gaps in Python files for bench/humaneval.py, as `foretype complete` would. Fields end with NUL.
// In: healing (on, off), multiline (never, always), max_tokens, the text before the cursor, the text after it.
// Out: the suggestion, how many bytes after the cursor it replaces.
#include <array>
#include <iostream>
#include <optional>
#include <string>

#include "bench/arguments.h"
#include "completion/suggest/one_shot.h"
#include "engine/engine.h"

namespace {
void fill_gaps(engine::Engine& engine, completion::Order order) {
  std::array<std::string, 5> fields;
  const auto read = [&] {
    for (std::string& field : fields) std::getline(std::cin, field, '\0');
    return std::cin.good();
  };
  while (read()) {
    const auto& [healing, multiline, max_tokens, before, after] = fields;
    const completion::Options options{
        .context_tokens = 2048,
        .max_tokens = std::stoul(max_tokens),
        .multiline = multiline == "always" ? completion::Multiline::always : completion::Multiline::never,
        .order = order};
    const completion::Place place{
        {}, {"solution.py", "python", std::make_shared<const std::string>(before + after)}, before.size()};
    const completion::Answer answer = completion::complete_once(
        engine, place, options, {}, healing == "on" ? completion::Healing::on : completion::Healing::off);
    const auto& [begin, end, text] = answer.suggestion;
    std::cout << text << '\0' << end - begin << '\0' << std::flush;
  }
}
}  // namespace

int main(int argc, char** argv) {
  const std::optional<completion::Order> order = argc == 4 ? completion::order_named(argv[2]) : std::nullopt;
  if (!order) {
    std::cerr << "usage: humaneval_fill MODEL tail|psm|chat|left_to_right THREADS\n";
    return 2;
  }
  try {
    fill_gaps(*engine::load_engine({.model = argv[1], .threads = bench::number_argument("THREADS", argv[3])}), *order);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
