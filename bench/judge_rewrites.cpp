// Runs refactors whose replies are given. bench/rewrite_safety.py drives it.
// The input is triples of a file's name, its text and the model's reply, each ended by a NUL. For each triple it prints
// a line: "refused", "asks" or "applies", a tab, and the first reason.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "bench/instant_engine.h"
#include "completion/chat/chat.h"
#include "completion/refactor/refactor.h"
#include "support/error.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: judge_rewrites CHAT_MODEL < CASES\n");
    return 2;
  }
  const auto engine = std::make_shared<bench::InstantEngine>(argv[1]);
  completion::Chat chat(engine, completion::scanned_repository({}), {.context_tokens = 200'000});
  std::string name;
  std::string text;
  while (std::getline(std::cin, name, '\0') && std::getline(std::cin, text, '\0') &&
         std::getline(std::cin, engine->reply, '\0')) {
    std::string verdict = "applies\t";
    try {
      const completion::Document document{name, "", std::make_shared<const std::string>(text)};
      const auto result = completion::refactor(chat, {.document = document, .instruction = "Remove what is unused."});
      if (!result.findings.concerns().empty()) verdict = "asks\t" + result.findings.concerns().front();
    } catch (const support::Error& error) {
      verdict = fmt::format("refused\t{}", error.what());
    }
    std::ranges::replace(verdict, '\n', ' ');
    fmt::print("{}\n", verdict);
  }
}
