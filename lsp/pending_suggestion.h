// The one request for a suggestion that is still being worked on.
#pragma once

#include <filesystem>
#include <optional>

#include "lsp/protocol/methods.h"
#include "lsp/router.h"

namespace lsp {
class PendingSuggestion {
 public:
  // Supersedes the request before it.
  void begin(std::filesystem::path document, Reply<InlineCompletion> reply) {
    supersede();
    document_ = std::move(document);
    reply_.emplace(std::move(reply));
  }

  // Call it before a document changes or closes: an answer's offsets hold only for the text that it was asked about.
  void supersede_in(const std::filesystem::path& document) {
    if (document == document_) supersede();
  }

  [[nodiscard]] Reply<InlineCompletion> take() {
    Reply<InlineCompletion> reply = std::move(reply_.value());
    reply_.reset();
    return reply;
  }

 private:
  // An empty list rather than an error, which some editors would log at each key.
  void supersede() {
    if (reply_) take().send({});
  }

  std::filesystem::path document_;
  std::optional<Reply<InlineCompletion>> reply_;
};
}  // namespace lsp
