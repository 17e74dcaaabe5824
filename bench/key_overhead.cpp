// Times the completer's own work for each key, at 128k tokens in a file of 16,000 lines, with a model that takes none.
// Usage: key_overhead MODEL.gguf REPOSITORY    (only the model's tokenizer is read)
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "bench/instant_engine.h"
#include "bench/timing.h"
#include "completion/suggest/completer.h"
#include "support/os/environment.h"

namespace {
// About 80 bytes a line.
std::string functions(int from, int to) {
  std::string text;
  for (int index = from; index < to; ++index) {
    text += fmt::format("def recompute_the_running_total_{}(previous_total, new_entries, rounding_mode):\n", index);
    for (int step = 0; step < 7; ++step) {
      text +=
          fmt::format("    previous_total = apply_rounding(previous_total + new_entries[{}], rounding_mode)\n", step);
    }
  }
  return text;
}

class Typist {
 public:
  Typist(const std::filesystem::path& model, const std::filesystem::path& root)
      : file_(root / "long_file.py"),
        completer_(std::make_shared<bench::InstantEngine>(model, "(first, second) + third\n"),
                   std::make_shared<context_builder::Workspace>(
                       context_builder::WorkspaceOptions{{root}, {}, support::Environment().all()}),
                   {.context_tokens = 131072}) {
    completer_.workspace().open({file_, "python", std::make_shared<const std::string>(text_)});
  }

  void pause() const {
    while (completer_.status().state == completion::Status::State::warming) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  void jump_up(std::size_t bytes) { cursor_ = text_.find("\ndef ", cursor_ - bytes); }

  // From the edit to the answer, with the copy of the text that an incremental change makes.
  double milliseconds_for(char key) {
    text_.insert(cursor_++, 1, key);
    std::promise<completion::Answer> reply;
    return bench::milliseconds_taken([&] {
      completer_.workspace().change(file_, std::make_shared<const std::string>(text_));
      completer_.suggest({{file_, cursor_}}, {},
                         [&](completion::Answer answer) { reply.set_value(std::move(answer)); });
      prompt_tokens_ = reply.get_future().get().stats.value().prompt_tokens;
    });
  }

  void report(std::string_view event, const std::vector<double>& times) const {
    fmt::print("{} x {}: {}; prompt {} tokens, file {} lines and {} bytes\n", times.size(), event, bench::spread(times),
               prompt_tokens_, std::ranges::count(text_, '\n'), text_.size());
  }

 private:
  std::string text_ = functions(0, 2000);
  std::size_t cursor_ = text_.find("\ndef ", text_.size() / 2);
  std::size_t prompt_tokens_ = 0;
  std::filesystem::path file_;
  completion::Completer completer_;
};
}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(stderr, "usage: key_overhead MODEL.gguf REPOSITORY\n");
    return 2;
  }
  Typist typist(argv[1], std::filesystem::canonical(argv[2]));
  typist.pause();
  typist.milliseconds_for('\n');
  typist.pause();

  std::vector<double> keys;
  for (const char key : functions(2000, 2001)) keys.push_back(typist.milliseconds_for(key));
  typist.report("key", keys);

  std::vector<double> jumps(20);
  for (double& jump : jumps) {
    typist.jump_up(20'000);
    jump = typist.milliseconds_for('\n');
  }
  typist.report("jump", jumps);
} catch (const std::exception& error) {
  fmt::print(stderr, "key_overhead: {}\n", error.what());
  return 1;
}
