// The project's own source, and model-written samples of the languages that it lacks.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "context_builder/text/text.h"
#include "tests/completion/cuts.h"

namespace completion::test {
inline std::map<std::string_view, std::vector<TrueFile>> true_files() {
  std::map<std::string_view, std::vector<TrueFile>> files;
  const auto read = [](const std::filesystem::path& file) {
    return context_builder::read_start(file, 1 << 20).value();
  };
  const auto add = [&](const std::string& name, std::string text) {
    files[languages::identify("", name).name()].emplace_back(name, std::move(text));
  };
  std::set<std::filesystem::path> own;
  for (const char* folder :
       {"bench/speed", "cmake", "completion/suggest", "docs/guide", "editors/nvim/lua", "editors/vscode/src"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file() && entry.file_size() > 200 && !languages::identify("", entry.path()).name().empty())
        own.insert(entry.path());
    }
  }
  for (const std::filesystem::path& file : own) add(file, read(file));
  for (const char* file : {"CMakePresets.json", "bench/chat_tasks.toml", "tests/editors/vscode/workbench.mjs"})
    add(file, read(file));
  add("quickstart.sh", read("scripts/quickstart"));

  const std::string samples = read("tests/completion/samples.txt");
  for (std::size_t heading = 0; heading < samples.size();) {
    const std::size_t start = lines_down(samples, heading, 1);
    const std::size_t end = std::min(samples.find("==> ", start), samples.size());
    add(samples.substr(heading + 4, samples.find(" <==", heading) - heading - 4), samples.substr(start, end - start));
    heading = end;
  }
  return files;
}
}  // namespace completion::test
