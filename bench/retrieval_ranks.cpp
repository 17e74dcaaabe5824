// Ranks a folder's files for each question on stdin: retrieval_ranks FOLDER
// Prints one line for each: the milliseconds that it took, then the best ten files, parted by tabs.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <iostream>

#include "bench/timing.h"
#include "context_builder/repository.h"
#include "context_builder/retrieval/retrieve.h"
#include "context_builder/syntax/source.h"

int main(int argc, char** argv) try {
  using namespace context_builder;
  if (argc != 2) {
    fmt::print(stderr, "usage: retrieval_ranks FOLDER < QUESTIONS\n");
    return 2;
  }
  spdlog::set_level(spdlog::level::err);
  Repository repository({.folders = {argv[1]}});
  repository.scan();
  for (std::string question; std::getline(std::cin, question);) {
    std::vector<Passage> passages;
    const double taken =
        bench::milliseconds_taken([&] { passages = retrieve(repository.current_files(), {.question = question}); });
    std::vector<std::string_view> paths;
    for (const Passage& passage : passages) {
      if (paths.size() < 10 && std::ranges::count(paths, passage.source->path) == 0)
        paths.push_back(passage.source->path);
    }
    fmt::print("{:.1f}\t{}\n", taken, fmt::join(paths, "\t"));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "retrieval_ranks: {}\n", error.what());
  return 1;
}
