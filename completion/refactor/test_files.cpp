// Finds a source's test file by its language's convention.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "completion/chat/chat.h"
#include "completion/refactor/refactor.h"
#include "context_builder/repository.h"
#include "languages/language.h"
#include "support/error.h"
#include "support/text/ascii.h"

namespace completion {
namespace {
namespace fs = std::filesystem;

using Convention = languages::TestConvention;
using Home = Convention::Home;

constexpr std::array test_folders{"tests", "test", "__tests__", "spec"};

std::vector<std::string> extensions_for(const languages::Language& language, const fs::path& source) {
  const std::string extension = source.extension().string();
  if (!support::is_listed(extension, language.modules.headers)) return {extension};
  const std::vector<std::string_view> extensions = support::split(language.tests.of_headers, ' ');
  return {extensions.begin(), extensions.end()};
}

bool is_a_test(const fs::path& source, const Convention& convention) {
  const std::string stem = source.stem().string();
  return std::ranges::any_of(convention.names, [&](std::string_view name) {
    const std::size_t hole = name.find("{}");
    return name.size() > 2 && stem.starts_with(name.substr(0, hole)) && stem.ends_with(name.substr(hole + 2));
  });
}

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

// The source's folder and those above it, up to that of its workspace or package.
std::vector<fs::path> folders_above(const fs::path& source, const std::vector<fs::path>& roots) {
  const auto is_package = [](const fs::path& folder) {
    return std::ranges::any_of(std::array{"Cargo.toml", "pyproject.toml", "package.json", "composer.json", "Gemfile"},
                               [&](const char* name) { return is_there(folder / name); });
  };
  std::vector<fs::path> folders;
  std::error_code unreadable;
  for (fs::path folder = source.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    folders.push_back(folder);
    if (is_package(folder) || std::ranges::count(roots, fs::weakly_canonical(folder, unreadable)) > 0) return folders;
  }
  return {source.parent_path()};
}

// The test folders that exist, the nearest first, each after its own mirror of the source's folder.
std::vector<fs::path> homes_of(const fs::path& source, const std::vector<fs::path>& above) {
  std::vector<fs::path> homes;
  for (const fs::path& folder : above) {
    for (const char* name : test_folders) {
      if (!is_there(folder / name)) continue;
      const fs::path below = source.parent_path().lexically_relative(folder);
      for (auto first = below.begin(); first != below.end(); ++first) {
        fs::path mirror = folder / name;
        for (auto part = first; part != below.end(); ++part) mirror /= *part;
        if (is_there(mirror)) homes.push_back(mirror.lexically_normal());
      }
      homes.push_back(folder / name);
    }
  }
  return homes;
}
}  // namespace

fs::path test_file_for(const Chat& chat, const fs::path& source) {
  if (!source.is_absolute()) throw support::Error("this text has no file, so its tests have no place", "save it first");
  const languages::Language& language = languages::identify("", source);
  const Convention& convention = language.tests;
  if (is_a_test(source, convention)) return source;
  const std::vector<fs::path> above = folders_above(source, chat.repository().folders());
  std::vector<fs::path> homes = convention.home == Home::beside ? std::vector<fs::path>() : homes_of(source, above);
  std::string maven = source.parent_path().string() + '/';
  if (const std::size_t at = maven.rfind("/src/main/");
      convention.home == Home::maven_folder && at != std::string::npos)
    homes.emplace(homes.begin(), maven.replace(at, 10, "/src/test/"));
  if (homes.empty() && convention.home == Home::own_folder) homes.push_back(above.back() / convention.folder);
  homes.push_back(source.parent_path());

  const auto file = [&](const fs::path& home, std::string_view name, const std::string& extension) {
    return home / (fmt::format(fmt::runtime(name), source.stem().string()) + extension);
  };
  const std::vector<std::string> extensions = extensions_for(language, source);
  for (const fs::path& home : homes) {
    for (const std::string_view name : convention.names) {
      for (const std::string& extension : extensions) {
        const fs::path candidate = file(home, name, extension);
        if (!name.empty() && candidate != source && is_there(candidate)) return candidate;
      }
    }
  }
  const fs::path in_package = homes.front().lexically_relative(above.back());
  const bool is_spec = convention.names[1].ends_with("_spec") && std::ranges::count(in_package, fs::path("spec")) > 0;
  return file(homes.front(), convention.names[is_spec ? 1 : 0], extensions.front());
}
}  // namespace completion
