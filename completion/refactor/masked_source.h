// A file that the model rewrites without seeing its secrets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/lines.h"
#include "context_builder/secrets/masking.h"

namespace completion {
class Chat;

// Masking changes no line's number, so whole lines of one text are easily found in the other.
class MaskedSource {
 public:
  // Throws support::Error for an excluded document, or one past the limit.
  MaskedSource(Chat& chat, const Document& document);

  [[nodiscard]] const Source& real() const { return real_; }
  [[nodiscard]] const Source& masked() const { return masked_; }

  // Masks another text for the same prompt, such as the instruction.
  [[nodiscard]] std::string hide(std::string_view text) { return vault_.hide("instruction.txt", text); }
  [[nodiscard]] ByteRange to_masked(ByteRange whole_lines) const;
  [[nodiscard]] std::vector<Edit> to_real(std::vector<Edit> edits) const;
  // The real file for a new version of the masked one. Throws support::Error if the model made up a placeholder.
  [[nodiscard]] Source revealed(std::string_view masked_text) const;
  // A sentence for each line whose secret is no longer in `after`. The model never saw it, so it cannot have meant
  // that.
  [[nodiscard]] std::vector<std::string> lost_secrets(const Source& after) const;

 private:
  context_builder::SecretVault vault_;
  Source real_;
  Source masked_;
};

// For a file that is only read. Throws like MaskedSource.
[[nodiscard]] Source masked_for_reading(Chat& chat, const Document& document);
}  // namespace completion
