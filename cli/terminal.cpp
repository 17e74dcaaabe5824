#include "cli/terminal.h"

#include <fmt/core.h>

#include <cstdio>
#include <iostream>
#include <utility>

#include "support/os/descriptor.h"
#include "support/text/byte_size.h"

namespace cli {
using namespace std::chrono_literals;

void print_exactly(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::string harmless(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are controls too.
    const bool is_high_control =
        byte == 0xC2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    if (is_high_control) ++at;
    if (byte == '\r') continue;
    const bool is_control = is_high_control || byte == 0x7F || (byte < ' ' && byte != '\n' && byte != '\t');
    shown += is_control ? std::string_view("\uFFFD") : text.substr(at, 1);
  }
  return shown;
}

void print_exactly_or_harmless(std::string_view text) {
  support::is_terminal(support::standard_output) ? print_exactly(harmless(text)) : print_exactly(text);
}

void end_exact_output() {
  if (support::is_terminal(support::standard_output)) print_exactly("\n");
}

std::optional<bool> ask_yes_or_no(const std::string& question, bool usual) {
  if (!support::is_terminal(support::standard_input)) return std::nullopt;
  fmt::print(stderr, "{} [{}] ", question, usual ? "Y/n" : "y/N");
  std::string answer;
  if (!std::getline(std::cin, answer)) return false;
  return answer.empty() ? usual : answer.starts_with('y') || answer.starts_with('Y');
}

void ProgressMeter::show(const std::string& label, std::size_t done, std::size_t total) {
  static const bool on_terminal = support::is_terminal(support::standard_error);
  const Clock::time_point now = Clock::now();
  if (label != label_ || done < done_at_start_) {
    end_line();
    label_ = label;
    done_at_start_ = done;
    started_ = drawn_ = now;
  }
  // Bytes are the work of `pull`, whose log should name every step, however quick.
  const bool finished = done >= total;
  const bool must_draw = finished && (unit_ == Unit::bytes || drawn_ != started_);
  if (!must_draw && now - drawn_ < (on_terminal ? 200ms : 5000ms)) return;
  drawn_ = now;

  std::string line = fmt::format("{}: {}% of {}", label, total == 0 ? 100 : done * 100 / total, amount(total));
  if (!finished && done > done_at_start_) {
    const double rate = (done - done_at_start_) / std::chrono::duration<double>(now - started_).count();
    const auto seconds_left = static_cast<std::size_t>((total - done) / rate);
    if (rate >= 1) line += fmt::format(", {}/s", amount(rate));
    line += fmt::format(", {}:{:02} left", seconds_left / 60, seconds_left % 60);
  }
  fmt::print(stderr, "{}", on_terminal ? "\r" + line + "\x1b[K" : line + "\n");
  line_open_ = on_terminal;
  if (finished) end_line();
}

void ProgressMeter::end_line() {
  if (std::exchange(line_open_, false)) std::fputc('\n', stderr);
}

std::string ProgressMeter::amount(std::size_t count) const {
  if (unit_ == Unit::bytes) return support::byte_size(count);
  return fmt::format("{} {}", count, unit_ == Unit::tokens ? "tokens" : unit_ == Unit::lines ? "lines" : "holes");
}
}  // namespace cli
