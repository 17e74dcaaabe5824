// One version of one file, with what has been worked out about it.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "context_builder/cursor.h"
#include "context_builder/syntax/outline.h"
#include "languages/language.h"

namespace context_builder {
// Immutable to its users and safe to share between threads. The outline is made at its first use.
class Source {
 public:
  // Of a text longer than `parsed_bytes` only the start is parsed, for its imports; its definitions are skimmed.
  Source(std::filesystem::path file, std::string path, SharedText text, std::size_t parsed_bytes = std::string::npos);

  const std::filesystem::path file;
  const std::string path;  // as the prompt names it
  const SharedText text;
  const Lines lines;
  const languages::Language* const language;  // null if it has no grammar
  const std::uint64_t fingerprint;

  // Empty if it has no grammar.
  [[nodiscard]] std::string_view family() const { return language != nullptr ? language->family : ""; }
  // Whether its syntax tree can be trusted to judge a rewrite.
  [[nodiscard]] bool has_exact_grammar() const { return language != nullptr && !language->grammar.is_rough; }
  // False if it has no grammar.
  [[nodiscard]] bool has(languages::Language::Trait trait) const { return language != nullptr && language->has(trait); }

  [[nodiscard]] const Outline& outline() const;
  [[nodiscard]] bool has_outline() const { return has_outline_; }
  // The innermost definition of that kind which holds the line, or null.
  [[nodiscard]] const Definition* enclosing(std::uint32_t line, Kind kind) const;

 private:
  [[nodiscard]] Outline make_outline() const;

  std::size_t parsed_bytes_;
  mutable std::once_flag outlined_;
  mutable std::atomic<bool> has_outline_ = false;
  mutable Outline outline_;
};

// Of a Vue or Svelte file, and otherwise empty.
[[nodiscard]] std::string_view component_name(std::string_view file);

using SharedSource = std::shared_ptr<const Source>;
}  // namespace context_builder
