#include "lsp/chat/answer_files.h"

#include "support/os/atomic_file.h"
#include "support/os/paths.h"
#include "support/os/process.h"

namespace lsp {
AnswerFiles::~AnswerFiles() {
  std::error_code ignored;
  for (const std::filesystem::path& file : files_) std::filesystem::remove(file, ignored);
}

// Each answer gets a new name, since an editor would go on showing the text of a file that it has open.
std::filesystem::path AnswerFiles::write(const Ask::Result& result) {
  static std::size_t answers = 0;
  std::string text = result.answer + (result.sources.empty() ? "\n" : "\n\nSources:\n\n");
  for (const LabelledLocation& source : result.sources) text += "- " + source.label + '\n';
  const std::string name = "answer-" + std::to_string(support::process_id()) + '-' + std::to_string(++answers) + ".md";
  support::write_file_atomically(files_.emplace_back(support::cache_folder() / "answers" / name), text);
  return files_.back();
}

std::string without_links(std::string text) {
  for (std::size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at)) text.insert(at + 1, " ");
  return text;
}
}  // namespace lsp
