// The three slow layers of one prompt. While the user types in one place, only a tail is added to them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "completion/prompt/frame.h"
#include "completion/prompt/pack_layer.h"
#include "completion/prompt/prompt_report.h"
#include "completion/prompt/tail.h"
#include "completion/suggestion.h"
#include "context_builder/cursor.h"
#include "engine/job.h"

namespace completion {
// The cursor, in one version of a document.
struct Spot {
  Document document;
  std::string name;  // As the prompt names the file.
  std::size_t offset = 0;
};

struct Chain {
  PackPart pack;
  std::vector<context_builder::Snippet> snippets;
  Tokens working_set;
  std::filesystem::path file;
  Frame frame;
  Infill infill;                  // The frame's tokens.
  std::size_t tail_room = 0;      // In tokens.
  bool is_reduced = false;        // A first frame that was made smaller for a slow machine.
  bool expects_siblings = false;  // Chains with the same prefix, for which a checkpoint is kept after it.

  // Nothing if the chain is not true of this spot, or the tail has outgrown it.
  [[nodiscard]] std::optional<Tail> tail_at(const Spot& spot, const engine::Tokenizer& tokenizer) const;
  [[nodiscard]] engine::Prompt prompt(const Tail& tail, bool save_pack = false) const;
  [[nodiscard]] PromptReport report(const Tail& tail, const Spot& spot, const engine::Tokenizer& tokenizer) const;
  [[nodiscard]] std::size_t size() const { return pack.tokens().size() + working_set.size() + infill.size(); }
};
}  // namespace completion
