// Turns the tokens of a raw job into text that may be sent: whole characters, and no part of a stop string.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/raw/raw_job.h"

namespace completion {
struct DirectOutput {
  struct Token {
    engine::TokenId id;
    std::string bytes;
    float log_probability;
  };

  std::string text;
  std::string thinking;
  std::vector<Token> tokens;  // As they were written, whether or not their text is shown.
};

// Each ends the output just before a line end.
struct LineLimits {
  std::size_t least_indentation = 0;                              // Of every line after the first, even an empty one.
  std::optional<std::chrono::duration<double, std::milli>> time;  // From the first token.
};

class RawReader {
 public:
  // The tokenizer must outlive every call of `read`.
  RawReader(const engine::Tokenizer& tokenizer, const RawJob& raw, std::vector<std::string> stop_strings,
            LineLimits lines = {});

  // False once a stop string has been written, or a limit on lines is met.
  bool read(engine::TokenId token, float log_probability);
  // Lets go of what was held back in case more came.
  void finish() { pass_on(false); }
  // What has become certain since the last call.
  [[nodiscard]] DirectOutput take();
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  // Empty unless one has ended the output.
  [[nodiscard]] const std::string& stop_string() const { return stop_string_; }

 private:
  void pass_on(bool more_may_come);
  [[nodiscard]] std::size_t start_of_possible_stop() const;
  // The first line end that ends the output or, if the text after it is all blank, may yet do so.
  [[nodiscard]] std::size_t doubtful_line_end(bool is_late) const;

  const engine::Tokenizer& tokenizer_;
  std::vector<std::string> stop_strings_;
  LineLimits lines_;
  std::optional<std::chrono::steady_clock::time_point> started_;
  std::string stop_string_;
  std::string unhealed_;                            // The client has these bytes already.
  std::optional<engine::TokenId> end_of_thinking_;  // Only while thinking.
  bool skips_line_ends_ = false;                    // Between the thoughts and the answer.
  bool has_stopped_ = false;
  std::string bytes_;  // Not yet a character.
  std::string held_;   // May begin a stop string.
  DirectOutput output_;
};
}  // namespace completion
