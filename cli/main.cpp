// Where the program starts, and where a failure becomes a message and an exit code.
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <new>

#include "cli/command_line.h"
#include "cli/commands.h"

namespace {
int report(const char* message, cli::ExitCode code) {
  std::fprintf(stderr, "foretype: %s\n", message);
  return static_cast<int>(code);
}
}  // namespace

int main(int argc, char** argv) {
  // spdlog's own default is stdout, which carries results and the protocol.
  spdlog::set_default_logger(spdlog::stderr_color_mt("foretype"));
  spdlog::set_pattern("%T %^%l%$: %v");
  try {
    const cli::ExitCode code = cli::run_command_line(argc, argv, cli::all_commands());
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw support::Error("cannot write the output", "check the free space where it goes");
    return static_cast<int>(code);
  } catch (const cli::UsageError& error) {
    return report(error.what(), cli::ExitCode::wrong_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory; choose a smaller model or a lower context.tokens", cli::ExitCode::failed);
  } catch (const std::exception& error) {
    return report(error.what(), cli::ExitCode::failed);
  }
}
