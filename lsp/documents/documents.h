// The documents that one editor has open.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/suggestion.h"
#include "lsp/documents/text_buffer.h"
#include "lsp/protocol/methods.h"

namespace lsp {
struct OpenDocument {
  // An absolute path; or, for a buffer with no file, a relative name that no other open buffer has.
  std::filesystem::path path;
  std::string language;
  TextBuffer buffer;
  std::string uri;  // As the editor spells it.
  std::optional<std::int64_t> version;

  void change(const DidChange::Params& params);
  // A copy that other threads may keep.
  [[nodiscard]] completion::Document snapshot() const;
};

// Two spellings of one file's URI name the same document.
class Documents {
 public:
  // Takes the place of a document that is open under this URI.
  OpenDocument& open(std::string_view uri, std::string language, TextBuffer buffer);
  void close(std::string_view uri);

  // Null if it is not open.
  [[nodiscard]] OpenDocument* find(std::string_view uri);
  // By `OpenDocument::path`. Null if it is not open.
  [[nodiscard]] const OpenDocument* with_path(const std::filesystem::path& path) const;
  // Throws RpcError if it is not open.
  [[nodiscard]] OpenDocument& at(std::string_view uri);

  // In the order in which they were opened.
  [[nodiscard]] std::vector<const OpenDocument*> in_order() const;

 private:
  [[nodiscard]] std::filesystem::path unused_name(std::string_view uri) const;

  std::map<std::string, OpenDocument> documents_;
  std::vector<std::string> opening_order_;
};
}  // namespace lsp
