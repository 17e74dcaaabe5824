// Times the context builder on a folder: index_speed FOLDER [MAX_FILES]
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <string>
#include <vector>

#include "bench/arguments.h"
#include "bench/timing.h"
#include "context_builder/repository.h"
#include "context_builder/text/text.h"
#include "support/os/environment.h"

namespace {
using namespace context_builder;
using bench::milliseconds_taken;

long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024 / 1'000'000;
}

// Opens some files of the pack in turn, and types a few keys in the middle of each.
void time_editing(Repository& repository, const Pack& pack, const TokenCounter& count) {
  constexpr std::size_t most_files = 100;
  std::vector<double> opened, edited, keys;
  for (std::size_t index = 0; index < pack.pieces.size(); index += 1 + pack.pieces.size() / most_files) {
    if (pack.pieces[index].is_library) continue;
    Cursor cursor{.file = pack.pieces[index].file, .may_wait = false};
    std::string text = clean_text(read_start(cursor.file, std::string::npos).value_or(""));
    cursor.offset = text.rfind('\n', text.size() / 2) + 1;
    const auto type = [&](std::string_view key) {
      cursor.text = std::make_shared<std::string>(text.insert(cursor.offset, key));
      cursor.offset += key.size();
      return milliseconds_taken([&] {
        repository.update_buffer(cursor.file, cursor.text);
        repository.recheck_rules();
        static_cast<void>(repository.why_excluded(cursor.file, cursor.text) || repository.branch_switched());
      });
    };
    const auto ask = [&] { static_cast<void>(repository.working_set(cursor, {1024, count}, pack)); };
    type("");
    opened.push_back(milliseconds_taken(ask));
    for (const std::string_view key : {"x", "y", "\n"}) keys.push_back(type(key));
    edited.push_back(milliseconds_taken(ask));
    repository.close_buffer(cursor.file);
  }
  fmt::print("working set, file opened  {}\n", bench::spread(opened));
  fmt::print("working set, file edited  {}\n", bench::spread(edited));
  fmt::print("key                       {}\n", bench::spread(keys));
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) {
    fmt::print(stderr, "usage: index_speed FOLDER [MAX_FILES]\n");
    return 2;
  }
  spdlog::set_level(spdlog::level::warn);
  WorkspaceOptions workspace{.folders = {argv[1]}, .libraries = support::Environment().all()};
  if (argc > 2) workspace.max_files = bench::number_argument("MAX_FILES", argv[2]);
  Repository repository(workspace);

  ScanReport report;
  const double first_scan = milliseconds_taken([&] { report = repository.scan(); });
  fmt::print("first scan                {:.0f} ms for {} files, {:.1f} MB ({} left out); peak memory {} MB\n",
             first_scan, report.files, static_cast<double>(report.bytes) / 1e6, report.excluded, peak_megabytes());
  repository.file_changed(workspace.folders[0]);
  fmt::print("scan after an event       {:.0f} ms\n", milliseconds_taken([&] { repository.scan(); }));

  const double reading = milliseconds_taken([&] { static_cast<void>(repository.library_signatures({}, "", {})); });
  fmt::print("reading libraries         {:.0f} ms; peak memory {} MB\n", reading, peak_megabytes());

  // No tokenizer, so the times are the context builder's own.
  const TokenCounter count = [](std::string_view text) { return text.size() / 4 + 1; };
  Pack pack;
  const double packing = milliseconds_taken([&] { pack = repository.pack({131072, count}, {}); });
  fmt::print("pack of 128k tokens       {:.0f} ms, {} files\n", packing, pack.pieces.size());
  fmt::print("review                    {:.2f} ms\n",
             milliseconds_taken([&] { static_cast<void>(repository.review(pack)); }));
  time_editing(repository, pack, count);
  fmt::print("peak memory               {} MB\n", peak_megabytes());
} catch (const std::exception& error) {
  fmt::print(stderr, "index_speed: {}\n", error.what());
  return 1;
}
