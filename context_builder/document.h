// One version of a text that is open in an editor.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace context_builder {
// UTF-8 with LF line ends and no BOM (see `clean_text`). It never changes once shared.
using SharedText = std::shared_ptr<const std::string>;

struct Document {
  // An absolute path; or, for a buffer with no file, a relative name such as "Untitled-1".
  std::filesystem::path path;
  std::string language;  // As LSP names it, such as "python". May be empty.
  SharedText text;
};
}  // namespace context_builder
