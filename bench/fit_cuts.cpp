// Cuts real files at random places, with the true text for the model's, and counts how often trimming spoils it. Each
// language gets the same number of cuts. The spoilt ones go to stderr.
// Usage: fit_cuts CUTS SEED FOLDER...
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <map>

#include "bench/arguments.h"
#include "context_builder/quality/corpus.h"
#include "tests/completion/cuts.h"

namespace {
using completion::test::TrueFile;

struct Tally {
  std::size_t cuts = 0;
  std::size_t untrue = 0;
  std::size_t nothing = 0;
  std::size_t mended = 0;

  void add(const completion::test::Verdict& verdict) {
    ++cuts;
    untrue += verdict.is_true ? 0 : 1;
    nothing += verdict.offered.empty() ? 1 : 0;
    mended += verdict.mends_line ? 1 : 0;
  }
  void print(std::string_view name) const {
    const auto percent = [this](std::size_t count) {
      return 100.0 * static_cast<double>(count) / static_cast<double>(cuts);
    };
    fmt::print("| {} | {} | {:.2f}% | {:.1f}% | {:.1f}% |\n", name, cuts, percent(cuts - untrue), percent(nothing),
               percent(mended));
  }
};

std::map<std::string_view, std::vector<TrueFile>> files_by_language(std::span<char*> folders) {
  constexpr std::size_t least_bytes = 200;
  std::map<std::string_view, std::vector<TrueFile>> files;
  for (const char* folder : folders) {
    for (const context_builder::SharedSource& source : context_builder::read_corpus({.folders = {folder}})) {
      const languages::Language& language = languages::identify("", source->file);
      if (language.grammar.load != nullptr && source->text->size() >= least_bytes)
        files[language.name()].emplace_back(source->file.string(), *source->text);
    }
  }
  std::erase_if(files, [](const auto& entry) { return entry.second.size() < 4; });  // Too few to tell.
  return files;
}

void report(const TrueFile& file, const completion::test::Cut& cut, const completion::test::Verdict& verdict) {
  const std::string_view text = file.text;
  const std::size_t top = support::lines_up(text, cut.cursor, 1);
  const char* kind = !verdict.is_true ? "untrue" : verdict.offered.empty() ? "nothing" : "short";
  fmt::print(stderr, "== {} {}\n{}▮{}«{}»{}\n-- offered\n{}\n", kind, file.name, text.substr(top, cut.cursor - top),
             cut.paired, text.substr(cut.cursor, cut.hole_end - cut.cursor),
             text.substr(cut.hole_end, support::lines_down(text, cut.hole_end, 2) - cut.hole_end), verdict.offered);
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) {
    fmt::print(stderr, "usage: fit_cuts CUTS SEED FOLDER...\n");
    return 2;
  }
  spdlog::set_level(spdlog::level::off);
  const std::size_t cuts = bench::number_argument("CUTS", argv[1]);
  std::mt19937 random(bench::number_argument("SEED", argv[2]));
  const auto languages = files_by_language({argv + 3, argv + argc});
  fmt::print("| Language | Cuts | True or nothing | Nothing | Line restored |\n|---|---|---|---|---|\n");
  Tally all;
  for (const auto& [name, files] : languages) {
    Tally tally;
    while (tally.cuts * languages.size() < cuts) {
      const TrueFile& file = files[random() % files.size()];
      const completion::test::Cut cut = random_cut(file, random);
      const completion::test::Verdict verdict = judge(file, cut);
      tally.add(verdict);
      all.add(verdict);
      if (!verdict.is_true || !verdict.mends_line) report(file, cut, verdict);
    }
    tally.print(name);
  }
  all.print(fmt::format("All {}", languages.size()));
} catch (const std::exception& error) {
  fmt::print(stderr, "fit_cuts: {}\n", error.what());
  return 1;
}
