// Answers for editors without a chat, in the two forms that plain LSP can show: a file and a message.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lsp/protocol/chat_methods.h"

namespace lsp {
// Markdown files that only the user may read. They are deleted with this object.
class AnswerFiles {
 public:
  AnswerFiles() = default;
  AnswerFiles(AnswerFiles&&) = delete;
  ~AnswerFiles();

  // The answer and its sources. Throws support::Error.
  [[nodiscard]] std::filesystem::path write(const Ask::Result& result);

 private:
  std::vector<std::filesystem::path> files_;
};

// Some editors make `[words](command:name)` in a message a button that runs the command.
[[nodiscard]] std::string without_links(std::string text);
}  // namespace lsp
