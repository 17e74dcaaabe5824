// What commands show and ask on a terminal, and leave out when a script runs them.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace cli {
// Writes the bytes to stdout as they are, at once.
void print_exactly(std::string_view text);
// For text that a model wrote: drops CR, and shows every other control character but LF and tab as U+FFFD. It must hold
// whole UTF-8 characters.
[[nodiscard]] std::string harmless(std::string_view text);
// As they are for a pipe or a file, and `harmless` for a terminal.
void print_exactly_or_harmless(std::string_view text);
// On a terminal only, so that the shell's prompt starts on a line of its own.
void end_exact_output();

// Nothing if stdin is no terminal. Enter alone gives `usual`, and the end of the input always gives no.
[[nodiscard]] std::optional<bool> ask_yes_or_no(const std::string& question, bool usual = false);

// Progress on stderr: one line that is redrawn on a terminal, otherwise a line every few seconds.
class ProgressMeter {
 public:
  enum class Unit { bytes, tokens, lines, holes };

  explicit ProgressMeter(Unit unit) : unit_(unit) {}
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter() { end_line(); }

  // A new label starts a new line.
  void show(const std::string& label, std::size_t done, std::size_t total);
  void end_line();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string amount(std::size_t count) const;

  Unit unit_;
  std::string label_;
  std::size_t done_at_start_ = 0;
  Clock::time_point started_;
  Clock::time_point drawn_;
  bool line_open_ = false;
};
}  // namespace cli
