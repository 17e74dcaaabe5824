// A project on disk, and an editor that drives a completer in it. `$0` in a text is the cursor.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "completion/suggest/completer.h"
#include "tests/completion/scripted_engine.h"
#include "tests/engine/model_files.h"

namespace completion::test {
struct Marked {
  explicit Marked(std::string marked) : cursor(marked.find("$0")) {
    text = std::make_shared<const std::string>(marked.erase(cursor, 2));
  }

  std::size_t cursor;
  Text text;
};

// Short lines of Python, no two alike.
inline std::string numbered_lines(std::string_view name, int from, int to) {
  std::string text;
  for (int line = from; line < to; ++line) text += fmt::format("{}{} = {}\n", name, line, line % 7);
  return text;
}

class Project {
 public:
  [[nodiscard]] std::filesystem::path root() const { return scratch_ / "shop"; }
  [[nodiscard]] std::filesystem::path state() const { return scratch_ / "state"; }

  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root() / name).parent_path());
    engine::test::write_file(root() / name, text);
  }

  // About 500 golden tokens each.
  void write_modules(int count, std::string_view word = "price") const {
    for (int module = 0; module < count; ++module) {
      std::string text;
      for (int function = 0; function < 12; ++function) {
        text += fmt::format("def {}_{}_{}(amount):\n    return amount * {}\n\n", word, module, function, function);
      }
      write(fmt::format("module_{}.py", module), text);
    }
  }

  // With no delay, no rationing and no battery.
  [[nodiscard]] Options options(std::size_t context_tokens = 8192) const {
    std::filesystem::create_directories(root());
    return {.context_tokens = context_tokens,
            .order = Order::tail,
            .pace = {.idle_delay = {}, .rest_delay = {}, .rebuild_interval = {}, .system_root = scratch_ / "system"}};
  }

 private:
  engine::test::ScratchFolder scratch_;
};

template <typename Condition>
void wait_for(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("the condition never came to hold");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

class Editor {
 public:
  Editor(const Project& project, std::shared_ptr<engine::Engine> engine, const Options& options)
      : completer(std::move(engine),
                  std::make_shared<context_builder::Workspace>(
                      context_builder::WorkspaceOptions{{project.root()}, options.exclude}),
                  options),
        root_(project.root()) {}

  std::future<Answer> start_request(const std::string& name, const std::string& text, std::stop_token cancelled = {}) {
    const Marked marked(text);
    const auto reply = std::make_shared<std::promise<Answer>>();
    completer.workspace().change(root_ / name, marked.text);
    // A second reply would throw.
    completer.suggest({{root_ / name, marked.cursor}}, std::move(cancelled),
                      [reply](Answer answer) { reply->set_value(std::move(answer)); });
    return reply->get_future();
  }

  Answer ask(const std::string& name, const std::string& text) { return start_request(name, text).get(); }
  std::size_t cost(const std::string& name, const std::string& text) {
    return ask(name, text).stats.value().computed_tokens;
  }

  Status pause() const {
    wait_for([&] { return completer.status().state != Status::State::warming; });
    return completer.status();
  }

  Completer completer;

 private:
  std::filesystem::path root_;
};
}  // namespace completion::test
