// What a family of models expects of a prompt: its markers, its chat turns, its thinking and its sampling.
#pragma once

#include <string_view>

#include "engine/job.h"

namespace engine {
class Tokenizer;
struct ModelInfo;
}  // namespace engine

namespace completion {
// A marker is the spelling of one special token, and is empty where the family has none. A model may lack markers of
// its family, and then does without that feature. Lists of words have spaces between them.
struct Family {
  struct Infill {
    std::string_view prefix, suffix, middle;
    bool suffix_first = false;
    std::string_view padding;  // Written after the middle, so it ends the output.
  };
  // Each is followed by a name and a line end.
  struct Files {
    std::string_view repository, file;
  };
  // A turn is `start`, the role, `after_role`, `before_text`, the text, `end` and `after_end`.
  struct Turns {
    std::string_view start, after_role, end;
    std::string_view before_text, after_end;  // Plain text.
  };
  struct Thinking {
    std::string_view start, end;
    std::string_view except_names;  // Models with one of these words in their name were never shown a think block.
    engine::Sampling sampling;
  };
  // How it is asked for a next edit: as any model of code, or in a format that it was trained on.
  enum class Edits { diff, sweep, zeta2 };

  std::string_view name;
  std::string_view architecture;  // How the architecture's name begins, where the markers alone do not tell.
  std::string_view model_name;    // A word of the model's name, where neither of those tells.
  Infill infill;
  Files files;
  Turns turns;
  Thinking thinking;
  engine::Sampling sampling;  // For answers.
  // Words that mark a base model, unless its name also says "instruct" or "chat".
  std::string_view base_names = "base";
  bool bases_say_so = false;  // Every base model has such a word.
  Edits edits = Edits::diff;
};

// The family that has the most markers in this vocabulary.
[[nodiscard]] const Family& family_of(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);

// Whether the model has its family's three infill markers. That does not show that it was trained on them.
[[nodiscard]] bool has_infill_markers(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);
// Whether the model was tuned to follow instructions, in a format that we know. Base checkpoints ship chat tokens and
// templates too, so this goes by the name, and else by whether the model's own end token is the one that ends a turn.
[[nodiscard]] bool is_instruct(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);
// Whether the model's answers begin with a think block, even if it is empty.
[[nodiscard]] bool has_think_block(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer);
}  // namespace completion
