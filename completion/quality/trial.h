// The prompts that are compared at one hole.
#pragma once

#include <string_view>

#include "completion/prompt/builder.h"
#include "context_builder/quality/baseline.h"
#include "context_builder/quality/holes.h"
#include "context_builder/repository.h"

namespace completion::quality {
// While it lives, the hole's file is the one open document, and the repository knows nothing of the hidden line.
class Trial {
 public:
  Trial(context_builder::Repository& repository, const context_builder::Hole& hole, const Builder& builder);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  [[nodiscard]] const Spot& spot() const { return spot_; }

  // What an editor gets after a pause. `builder` may differ from the constructor's in its order.
  [[nodiscard]] Chain full(const Builder& builder) const;
  // What an editor gets straight after a jump.
  [[nodiscard]] Chain small_frame() const;
  // The whole budget for the current file.
  [[nodiscard]] Chain file_alone() const;
  // The frame of `full`, and retrieved chunks in place of the pack and the working set.
  [[nodiscard]] Chain retrieved(const context_builder::Bm25Baseline& baseline) const;

  [[nodiscard]] bool shows_needed_definition(const Chain& chain) const;
  [[nodiscard]] bool shows_hidden_line(const Chain& chain) const;

 private:
  context_builder::Repository& repository_;
  const context_builder::Hole& hole_;
  const Builder& builder_;
  context_builder::HiddenLine hidden_;
  Spot spot_;
  PackPart pack_;
  PackPart no_pack_;
};
}  // namespace completion::quality
