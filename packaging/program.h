// What the manual page and the shells' completions say of the program, taken from its own tables.
#pragma once

#include <string>
#include <vector>

namespace packaging {
// What a shell can offer for a value.
struct Offer {
  enum class Paths { none, files, folders };

  Paths paths = Paths::none;
  std::vector<std::string> words;  // None needs quoting.
};

struct Option {
  std::vector<std::string> names;  // With their dashes. A positional argument has one, without.
  std::string value;               // Empty for a switch.
  std::string help;
  bool required = false;
  Offer offer;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> arguments;
  std::vector<Option> options;
};

struct Program {
  std::vector<Command> commands;
  std::vector<Option> common_options;
};

[[nodiscard]] Program describe_program();

[[nodiscard]] std::string manual_page(const Program& program);
[[nodiscard]] std::string bash_completion(const Program& program);
[[nodiscard]] std::string zsh_completion(const Program& program);
[[nodiscard]] std::string fish_completion(const Program& program);
}  // namespace packaging
