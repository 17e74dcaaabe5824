// Prints each value that would be masked in a workspace, as PATH:LINE, the value and its line, with tabs between them.
#include <fmt/core.h>

#include "context_builder/index/walk.h"
#include "context_builder/secrets/masking.h"
#include "context_builder/text/text.h"
#include "support/stopwatch.h"

int main(int argc, char** argv) {
  using namespace context_builder;
  if (argc != 2) {
    fmt::print(stderr, "usage: list_secrets FOLDER\n");
    return 2;
  }
  const WorkspaceOptions workspace{.folders = {argv[1]}};
  Exclusion exclusion(workspace);
  ScanReport report;
  std::size_t files = 0;
  std::size_t lines_read = 0;
  std::size_t bytes = 0;
  double seconds = 0;
  for (const Place& place : walk(exclusion, workspace.max_files, {}, report).files) {
    const std::string text = clean_text(read_start(place.file, limits::file_bytes).value_or(""));
    if (judge_form(text)) continue;
    std::vector<std::string_view> secrets;
    seconds += support::seconds_taken([&] { secrets = find_secrets(place.file, text); });
    const Lines lines(text);
    for (const std::string_view secret : secrets) {
      const std::uint32_t line = lines.line_at(secret.data() - text.data());
      fmt::print("{}:{}\t{}\t{}\n", place.path, line + 1, secret, trim(lines[line]));
    }
    ++files;
    lines_read += lines.count();
    bytes += text.size();
  }
  fmt::print(stderr, "{} files, {} lines, searched at {:.0f} MB/s\n", files, lines_read,
             static_cast<double>(bytes) / seconds / 1e6);
}
