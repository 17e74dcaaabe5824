#include "cli/program.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <system_error>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "support/os/system.h"
#include "support/saved_caches.h"

namespace cli {
namespace {
int report(const char* message, ExitCode code) {
  std::fprintf(stderr, "foretype: %s\n", harmless(message).c_str());
  return static_cast<int>(code);
}

// It allocates nothing. A thread that cannot start lacks room for its stack.
bool report_if_out_of_memory(const std::exception_ptr& failure) {
  const char* message = "foretype: out of memory; free some, raise the limit on it, or choose a smaller model\n";
  bool is_shortage = false;
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    is_shortage = true;
  } catch (const std::system_error& error) {
    const bool is_thread = error.code() == std::errc::resource_unavailable_try_again;
    if (is_thread) message = "foretype: no room for another thread; raise the limit on memory or on processes\n";
    is_shortage = is_thread || error.code() == std::errc::not_enough_memory;
  } catch (...) {
    return false;
  }
  if (is_shortage) std::fputs(message, stderr);
  return is_shortage;
}

// Any thread can run out of memory where nothing can be done about it. That is no bug, so it gets no core dump.
void end_cleanly_when_out_of_memory() {
  static const std::terminate_handler usual = std::get_terminate();
  std::set_terminate([] {
    const std::exception_ptr failure = std::current_exception();
    if (failure && report_if_out_of_memory(failure)) std::_Exit(static_cast<int>(ExitCode::failed));
    usual();
  });
}
}  // namespace

int run_program(int argc, char** argv, const host::LoadEngine& load) {
  support::share_heaps();
  end_cleanly_when_out_of_memory();
  // spdlog's own default is stdout, which carries results and the protocol.
  spdlog::set_default_logger(spdlog::stderr_color_mt("foretype"));
  spdlog::set_pattern("%T %^%l%$: %v");
  try {
    support::delete_unmasked_caches();
    const ExitCode code = run_command_line(argc, argv, all_commands(), load);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw support::Error("cannot write the output", "check the free space where it goes");
    return static_cast<int>(code);
  } catch (const UsageError& error) {
    return report(error.what(), ExitCode::wrong_usage);
  } catch (const std::exception& error) {
    if (report_if_out_of_memory(std::current_exception())) return static_cast<int>(ExitCode::failed);
    return report(error.what(), ExitCode::failed);
  }
}
}  // namespace cli
