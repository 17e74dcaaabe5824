// Sets up the tests' projects on disk.
#include "tests/context_builder/project.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

namespace context_builder {
namespace fs = std::filesystem;

SharedText shared(std::string text) { return std::make_shared<std::string>(std::move(text)); }

Budget budget(std::size_t tokens) {
  return {tokens, [](std::string_view text) { return (text.size() + 3) / 4; }};
}

std::string fake_token() { return "ghp_" + std::string(18, 'a') + std::string(18, '7'); }

std::string functions(std::string_view stem, int count, int body_lines) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += fmt::format("def {}_{}(amount, rate):\n", stem, number);
    for (int line = 1; line < body_lines; ++line) text += fmt::format("    amount = amount * rate + {}\n", line);
    text += "    return amount\n\n";
  }
  return text;
}

Project::Project(std::initializer_list<File> files)
    : root(fs::canonical(scratch_.path()) / "project"), workspace{.folders = {root}} {
  fs::create_directory(root);
  for (const auto& [path, text] : files) write(path, text);
}

void Project::write(const std::string& path, std::string_view text) const {
  fs::create_directories((root / path).lexically_normal().parent_path());
  std::ofstream(root / path, std::ios::binary) << text;
}

void Project::git(const std::string& arguments, const std::string& folder) const {
  const std::string command = fmt::format(
      "GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -C '{}' -c user.name=test -c user.email=test@localhost "
      "-c init.defaultBranch=main -c protocol.file.allow=always {}",
      (root / folder).string(), arguments);
  // NOLINTNEXTLINE(bugprone-command-processor)
  ASSERT_EQ(std::system(command.c_str()), 0) << command;
}

void Project::commit(const std::string& folder) const {
  git("init -q", folder);
  git("add -A", folder);
  git("commit -qm change", folder);
}

Repository& Project::repository() {
  if (!repository_) {
    repository_ = std::make_unique<Repository>(workspace);
    repository_->scan();
  }
  return *repository_;
}

Cursor Project::open(const std::string& path, std::string text) {
  const std::size_t offset = std::min(text.find("$0"), text.size());
  Cursor cursor{.file = root / path, .text = shared(text.erase(offset, 2)), .offset = offset};
  repository().update_buffer(cursor.file, cursor.text);
  return cursor;
}

Pack Project::pack(std::size_t tokens) { return repository().pack(budget(tokens), repository().focus()); }

std::string Project::working_set(const std::string& path, std::string text, std::size_t tokens, const Pack& in_use) {
  return shown(repository().working_set(open(path, std::move(text)), budget(tokens), in_use));
}
}  // namespace context_builder
