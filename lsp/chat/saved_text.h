// A file that is not open, as the editor would count its lines and columns.
#pragma once

#include <filesystem>
#include <optional>

#include "lsp/documents/text_buffer.h"
#include "lsp/rpc/json_text.h"
#include "support/os/mapped_file.h"

namespace lsp {
// Nothing if there is no such file. Throws support::Error if it cannot be read.
[[nodiscard]] inline std::optional<TextBuffer> saved_text(const std::filesystem::path& file,
                                                          PositionEncoding encoding) {
  if (std::error_code error; !file.is_absolute() || !std::filesystem::exists(file, error)) return std::nullopt;
  std::string bytes(support::MappedFile(file).text());
  repair_utf8(bytes);
  // On opening a file, an editor takes a byte order mark for its encoding rather than for text.
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return TextBuffer(bytes, encoding);
}
}  // namespace lsp
