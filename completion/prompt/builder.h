// Builds the layers of a prompt within one budget.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/budget.h"
#include "completion/prompt/chain.h"
#include "completion/prompt/first_frame.h"
#include "context_builder/focus.h"

namespace context_builder {
class Repository;
}

namespace completion {
// Chooses the working set, the most useful first. An empty function chooses nothing.
using SnippetSource = std::function<std::vector<context_builder::Snippet>(const context_builder::Cursor&,
                                                                          const context_builder::Budget&)>;

// What the cursor needs and this part of the pack lacks.
[[nodiscard]] SnippetSource snippets_from(context_builder::Repository& repository, const PackPart& part);

// Throws support::Error unless `offset` lies in the text. Inside a character, it means that character's start.
[[nodiscard]] Spot spot_in(const Document& document, std::string name, std::size_t offset);

// Never changes, so any thread may use it. Each chain has a tail at the spot that it was built for; where the budget
// is too small for that, support::Error is thrown.
class Builder {
 public:
  Builder(const engine::Engine& engine, std::span<const std::filesystem::path> folders, std::size_t total_tokens,
          Order order);

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const Shares& shares() const { return shares_; }

  [[nodiscard]] std::shared_ptr<const PackLayer> pack(context_builder::Repository& repository,
                                                      const context_builder::Focus& focus) const;
  [[nodiscard]] std::shared_ptr<const PackLayer> lay_out(context_builder::Pack pack) const;

  // For a request that is waiting: about `tokens` after the pack.
  [[nodiscard]] Chain small(const Spot& spot, const PackPart& part, const SnippetSource& source,
                            std::size_t tokens = largest_first_frame) const;
  // A chain for a spot near `base`'s that differs only in its suffix, which is that of a small chain of `tokens`.
  // Nothing if the prefix does not serve the spot.
  [[nodiscard]] std::optional<Chain> sibling(const Chain& base, const Spot& spot, std::size_t tokens) const;
  // All that the budget allows beside a pack of `pack_tokens`, which `part` may be on its way to.
  [[nodiscard]] Chain wide(const Spot& spot, const PackPart& part, std::size_t pack_tokens,
                           const SnippetSource& source) const;
  [[nodiscard]] FrameLimits wide_frame(std::size_t pack_tokens) const;
  // A frame within `limits`, and a working set that brings the two to at most `local_tokens`.
  [[nodiscard]] Chain chain(const Spot& spot, const PackPart& part, FrameLimits limits, std::size_t local_tokens,
                            const SnippetSource& source) const;

 private:
  [[nodiscard]] std::size_t wide_local_tokens(std::size_t pack_tokens) const;
  void add_working_set(Chain& chain, const Spot& spot, std::size_t max_tokens, const SnippetSource& source) const;

  Format format_;
  Shares shares_;
};
}  // namespace completion
