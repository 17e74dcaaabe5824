// Completes gaps in Python files for bench/humaneval.py, as `foretype complete` would. Fields end with NUL.
// In: healing (on, off), multiline (never, always), max_tokens, the text before the cursor, the text after it.
// Out: the suggestion, how many bytes after the cursor it replaces.
#include <array>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include "bench/arguments.h"
#include "completion/suggest/one_shot.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"

namespace {
// Puts the bytes that a job would have written again back at the end of its prompt, to measure what healing is worth.
class WithoutHealing final : public engine::Engine {
 public:
  explicit WithoutHealing(engine::Engine& inner) : inner_(inner) {}

  [[nodiscard]] const engine::ModelInfo& info() const override { return inner_.info(); }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return inner_.tokenizer(); }
  [[nodiscard]] engine::Speed measure_speed() override { return inner_.measure_speed(); }
  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    return inner_.warm_tokens(prompt);
  }
  void submit(engine::Job job) override {
    for (const engine::TokenId token : tokenizer().encode(std::exchange(job.healing, {}))) {
      job.prompt.tokens.push_back(token);
      job.on_token(token, 0);
    }
    inner_.submit(std::move(job));
  }

 private:
  engine::Engine& inner_;
};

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
    const completion::CursorRequest place{
        {}, {"solution.py", "python", std::make_shared<const std::string>(before + after)}, before.size()};
    WithoutHealing unhealed(engine);
    const completion::Answer answer = completion::complete_once(healing == "on" ? engine : unhealed, place, options);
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
