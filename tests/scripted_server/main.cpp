// The real program over a scripted engine. Without a command it runs `foretype lsp`.
#include <string_view>
#include <vector>

#include "cli/program.h"
#include "tests/scripted_server/script_engine.h"

int main(int argc, char** argv) {
  std::vector<char*> words(argv, argv + argc);
  const std::string_view first = argc > 1 ? argv[1] : "--stdio";
  char lsp[] = "lsp";
  if (first.starts_with("--") && first != "--version" && first != "--help") words.insert(words.begin() + 1, lsp);
  return cli::run_program(static_cast<int>(words.size()), words.data(), test::load_script_engine);
}
