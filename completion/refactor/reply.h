// Finds the code in what the model wrote, and fits it to the text that it replaces.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include "completion/text.h"
#include "languages/language.h"

namespace engine {
class Tokenizer;
}

namespace completion {
struct Code {
  std::string_view text;
  bool closed = false;   // A fence ends it.
  bool certain = false;  // Nothing that the model writes next can change that.
};
// The prompt ends with an opening fence, but a model may still explain itself and open another, or close none.
[[nodiscard]] Code code_in(std::string_view reply, std::string_view original, std::string_view fence);

// Without the lines at either end that merely repeat the text above and below the original.
[[nodiscard]] std::string_view without_echo(const languages::Language& language, std::string_view code,
                                            std::string_view above, std::string_view original, std::string_view below);

// With no blank line at either end, the original's indentation if the model dropped it, and the original's final LF.
[[nodiscard]] std::string laid_out_like(std::string_view code, std::string_view original,
                                        const std::filesystem::path& file);

// A tokenizer may normalise what it is given, so the model cannot copy every text. This undoes that.
class Spelling {
 public:
  // Views both arguments.
  Spelling(const engine::Tokenizer& tokenizer, std::string_view original);

  // The original as the model read it.
  [[nodiscard]] const std::string& seen() const { return seen_; }
  // Copied lines get their bytes back, and so do the copied words of other lines.
  [[nodiscard]] std::string restored(std::string_view code) const;

 private:
  const engine::Tokenizer& tokenizer_;
  std::string_view original_;
  std::string seen_;
};

// Whether the text ends in the same stretch many times over.
[[nodiscard]] bool ends_in_a_loop(std::string_view text);
}  // namespace completion
