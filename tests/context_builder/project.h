// A project in a temporary folder, and the prompt text that a user would get from it.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "context_builder/repository.h"
#include "tests/support/scratch_folder.h"

namespace context_builder {
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

[[nodiscard]] SharedText shared(std::string text);
// Four bytes to a token.
[[nodiscard]] Budget budget(std::size_t tokens);
// Each file as a `# path` line and its text.
[[nodiscard]] std::string shown(const auto& parts) {
  std::string text;
  for (const auto& part : parts) text += "# " + part.path + '\n' + part.text;
  return text;
}
// A GitHub token in form only, put together here so that this folder's own files pass for free of secrets.
[[nodiscard]] std::string fake_token();
// `count` Python functions called `<stem>_0` and so on, of `body_lines` lines each.
[[nodiscard]] std::string functions(std::string_view stem, int count, int body_lines = 4);

class Project {
  support::ScratchFolder scratch_;

 public:
  using File = std::pair<std::string, std::string>;

  explicit Project(std::initializer_list<File> files = {});

  // A folder of its own holds the root, so `../name` is outside the workspace and still cleaned up.
  const std::filesystem::path root;
  WorkspaceOptions workspace;

  void write(const std::string& path, std::string_view text) const;
  // Runs git there, free of the user's settings.
  void git(const std::string& arguments, const std::string& folder = ".") const;
  void commit(const std::string& folder = ".") const;

  // Made and scanned at its first use.
  Repository& repository();
  void restart() { repository_.reset(); }

  // `$0` in the text is the cursor.
  Cursor open(const std::string& path, std::string text);
  [[nodiscard]] Pack pack(std::size_t tokens = 100'000);
  [[nodiscard]] std::string packed(std::size_t tokens = 100'000) { return shown(pack(tokens).pieces); }
  [[nodiscard]] std::string working_set(const std::string& path, std::string text, std::size_t tokens = 1000,
                                        const Pack& in_use = {});

 private:
  std::unique_ptr<Repository> repository_;
};
}  // namespace context_builder
