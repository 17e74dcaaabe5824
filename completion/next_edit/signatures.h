// A function whose signature an edit has changed, and its calls.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/next_edit/situation.h"
#include "context_builder/names/calls.h"

namespace completion::next_edit {
struct ChangedSignature {
  names::Found function;  // For a constructor, its type.
  std::string_view name;
  names::Arity was, is;
  std::vector<std::string> old_parameters, parameters;
};

// Nothing unless the edit has touched the line with a function's name, or its parameters.
[[nodiscard]] std::optional<ChangedSignature> changed_signature(Situation& situation, const RecentEdit& edit);

struct Call {
  SharedSource source;
  names::Occurrence name;  // It may be another declaration, such as an override.
  ByteRange arguments;
};

// In the order of visiting, until `visit` returns true. Says whether it did.
bool any_call(Situation& situation, const ChangedSignature& signature, const std::function<bool(const Call&)>& visit);
}  // namespace completion::next_edit
