// The one request for a suggestion that may still be worked on.
#pragma once

#include <filesystem>
#include <functional>
#include <utility>

namespace lsp {
class PendingSuggestion {
 public:
  // Supersedes the request before it. `give_up` answers this one with nothing, unless it has been answered.
  void begin(std::filesystem::path document, std::function<void()> give_up) {
    supersede();
    document_ = std::move(document);
    give_up_ = std::move(give_up);
  }

  // Call it before a document changes or closes: an answer's offsets hold only for the text that it was asked about.
  void supersede_in(const std::filesystem::path& document) {
    if (document == document_) supersede();
  }

 private:
  void supersede() {
    if (give_up_) std::exchange(give_up_, {})();
  }

  std::filesystem::path document_;
  std::function<void()> give_up_;
};
}  // namespace lsp
