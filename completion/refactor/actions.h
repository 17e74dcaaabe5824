// The refactors that any editor offers without asking for an instruction.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/edits.h"
#include "completion/suggestion.h"

namespace completion {
struct Diagnostic {
  ByteRange range;
  std::string message;
};

struct Action {
  enum class Kind { rewrite, extract, fix, tests };

  Kind kind = Kind::rewrite;
  std::string title;
  // The selection to pass on. It is wider than the user's where the change needs room, as an extracted function does.
  ByteRange range;
  std::string instruction;                // For `refactor`. Empty for `Kind::tests`, which is for `write_tests`.
  std::optional<std::size_t> diagnostic;  // For `Kind::fix`, an index into the diagnostics.
};

// What a rewrite may change.
enum class Scope { anything, documentation, types };
// Narrower than `anything` only for the very instruction of "Document" or "Add types". Editors pass on no more of an
// action.
[[nodiscard]] Scope scope_of(std::string_view instruction);

// Simplify, extract, document, add types, a fix for each diagnostic, and write tests, as far as they make sense here.
// An empty selection stands for the definition around it. It needs no model, and is quick enough for an event loop.
[[nodiscard]] std::vector<Action> standard_actions(const Document& document, ByteRange selection,
                                                   std::span<const Diagnostic> diagnostics = {});
}  // namespace completion
