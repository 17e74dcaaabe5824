// Puts a placeholder in the place of each secret value, before a text reaches the index, a prompt or the disk.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/cursor.h"

namespace context_builder {
// It tells nothing about the value, not even its length, and is valid wherever a word is.
inline constexpr std::string_view secret_placeholder = "MASKED_SECRET";

// Views of `text`, ascending and apart. None spans two lines, but for the diff below a commit message.
// The file's name tells how values are written in it.
[[nodiscard]] std::vector<std::string_view> find_secrets(const std::filesystem::path& file, std::string_view text);

[[nodiscard]] std::string masked(const std::filesystem::path& file, std::string text);

// A masked text that still knows where each of its bytes came from.
class MaskedText {
 public:
  // If `earlier` is another version of the file and has no secret, only the lines that differ are searched.
  MaskedText(const std::filesystem::path& file, SharedText original, const MaskedText* earlier = nullptr);

  [[nodiscard]] const SharedText& original() const { return original_; }
  // The very same text if it holds no secret.
  [[nodiscard]] const SharedText& text() const { return text_; }

  // An offset inside a secret goes to the end of what stands for it.
  [[nodiscard]] std::size_t masked_offset(std::size_t original_offset) const;
  // Whether a secret starts before `end`, and ends at or after `begin`. These are offsets of the original.
  [[nodiscard]] bool touches_secret(std::size_t begin, std::size_t end) const;

 private:
  SharedText original_;
  SharedText text_;
  std::vector<std::string_view> secrets_;
  bool needs_whole_search_ = false;
};

// For a job that writes text back: each value gets a numbered placeholder, which can be turned into it again.
class SecretVault {
 public:
  // Also hides the values that it knows from earlier texts, so hide a file before an instruction that may quote it.
  [[nodiscard]] std::string hide(const std::filesystem::path& file, std::string_view text);
  [[nodiscard]] std::string reveal(std::string_view text) const;
  // A placeholder in `text` that stands for no value, and that no hidden text had spelled itself.
  [[nodiscard]] std::optional<std::string> unknown_placeholder(std::string_view text) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;        // By placeholder.
  std::map<std::string, std::string, std::less<>> placeholders_;  // By value.
  std::size_t last_number_ = 0;
};
}  // namespace context_builder
