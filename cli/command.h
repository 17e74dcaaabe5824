// What a subcommand is. Each has a file of its own and a place in commands.h.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/load_engine.h"
#include "support/error.h"

namespace cli {
enum class ExitCode { done = 0, failed = 1, wrong_usage = 2 };

class UsageError : public support::Error {
 public:
  using Error::Error;
};

// The flags that every command takes, and its source of engines.
struct CommonFlags {
  std::optional<std::filesystem::path> root;  // An existing folder, canonical.
  std::vector<std::string> settings;          // Each is `key=value`, already checked.
  host::LoadEngine load_engine;
};

// Stores one word of the command line, or throws support::Error if it will not do.
using Take = std::function<void(const std::string& word)>;

struct Parameter {
  std::string name;   // "--max-tokens", "-y,--yes"; or, without a dash, a positional argument.
  std::string value;  // What the help calls the option's value. Empty for a switch.
  std::string help;
  Take take;
  bool required = false;
};

[[nodiscard]] Take take_switch(bool& into);
[[nodiscard]] Take take_text(std::string& into);
[[nodiscard]] Take take_count(std::size_t& into, std::size_t least = 0);
[[nodiscard]] Take take_number(float& into, float least, float most);

class Command {
 public:
  virtual ~Command() = default;

  // They store into the command itself.
  [[nodiscard]] virtual std::vector<Parameter> parameters() { return {}; }
  // Results go to stdout. Throws support::Error to fail.
  virtual ExitCode run(const CommonFlags& flags) = 0;
};

struct NamedCommand {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};
}  // namespace cli
