// A repository, and a model that writes what it is told to, for the tests of refactors.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "completion/chat/chat.h"
#include "completion/refactor/refactor.h"
#include "context_builder/repository.h"
#include "support/error.h"
#include "tests/completion/scripted_engine.h"
#include "tests/engine/model_files.h"

namespace completion::test {
inline Text shared(std::string text) { return std::make_shared<const std::string>(std::move(text)); }

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

inline std::string functions(int first, int end) {
  std::string text;
  for (int i = first; i < end; ++i) text += fmt::format("def f{0}(a):\n    b = a + {0}\n    return b * {0}\n\n\n", i);
  return text;
}

// Each reply is made from the prompt, and stays text whatever it spells.
class Rewriter : public ScriptedEngine {
 public:
  std::function<std::string(const std::string& prompt)> reply;
  engine::Finish finish = engine::Finish::stop_token;
  std::vector<engine::Job> jobs;

  Rewriter() { model.architecture = "qwen35moe"; }

  void submit(engine::Job job) override {
    const std::vector<engine::TokenId> tokens = tokenizer().encode(reply(tokenizer().decode(job.prompt.tokens)));
    for (std::size_t i = 0; i < std::min(tokens.size(), job.max_tokens); ++i) job.on_token(tokens[i], 0);
    job.on_done({.finish = tokens.size() > job.max_tokens ? engine::Finish::length : finish});
    jobs.push_back(std::move(job));
  }
};

class Refactor : public testing::Test {
 protected:
  struct Case {
    std::string text;  // `[[` and `]]` mark the selection.
    std::optional<std::string> model_says;
    std::string file = "shapes.py";
    std::string instruction = "Improve it.";
  };

  void write(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories((root / path).parent_path());
    engine::test::write_file(root / path, text);
  }

  Chat& chat() {
    if (!chat_)
      chat_.emplace(model, scanned_repository({.folders = {root}, .libraries = context_builder::LibraryVariables()}),
                    ChatOptions{.context_tokens = context_tokens});
    return *chat_;
  }

  RefactorRequest request_for(const Case& c) {
    if (c.model_says) model->reply = [text = *c.model_says](const std::string&) { return text; };
    std::optional<ByteRange> selection;
    if (const std::size_t at = c.text.find("[["); at != std::string::npos) selection = {at, c.text.find("]]") - 2};
    return {{root / c.file, "", shared(replaced(replaced(c.text, "[[", ""), "]]", ""))}, selection, c.instruction};
  }

  std::string after(const Case& c, const RefactorListener& listener = {}) {
    const RefactorRequest request = request_for(c);
    result = refactor(chat(), request, {}, listener);
    return apply_edits(*request.document.text, result.changes.front().edits);
  }

  std::string refusal(const Case& c) {
    try {
      return "accepted:\n" + after(c);
    } catch (const support::Error& error) {
      return error.what();
    }
  }

  // What the user would be asked about, one sentence a line.
  std::string concerns(const Case& c) {
    after(c);
    std::string lines;
    for (const std::string& concern : result.findings.concerns()) lines += concern + '\n';
    return lines;
  }

  std::string tests_after(const std::string& file, std::optional<std::string> tests, const std::string& model_says) {
    const RefactorRequest source = request_for({area, model_says});
    result = write_tests(chat(), {source.document, {}, {root / file, "", tests ? shared(*tests) : nullptr}});
    return apply_edits(tests.value_or(""), result.changes.front().edits);
  }

  [[nodiscard]] std::string prompt() const { return model->tokenizer().decode(model->jobs.back().prompt.tokens); }

  const std::string area = "def area(w, h):\n    result = w * h\n    return result\n";
  const std::string neat = "def area(w, h):\n    return w * h\n";
  const std::string top = "import math\n\n\ndef half(x):\n    return x / 2\n\n\n";
  const std::string bottom = "\n\ndef twice(x):\n    return x * 2\n";
  support::ScratchFolder scratch;
  const std::filesystem::path root = std::filesystem::canonical(scratch.path());
  std::shared_ptr<Rewriter> model = std::make_shared<Rewriter>();
  std::size_t context_tokens = 30000;
  Refactoring result;

 private:
  std::optional<Chat> chat_;
};
}  // namespace completion::test
