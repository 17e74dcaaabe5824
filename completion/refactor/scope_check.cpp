// Holds "Document" and "Add types" to their word: without comments and types, the two versions must be the same.
#include <fmt/core.h>

#include <algorithm>

#include "completion/refactor/checks.h"
#include "support/error.h"

namespace completion {
namespace {
struct Bone {
  std::string_view text;
  std::uint8_t blocks = 0;
  const Row* row = nullptr;

  bool operator==(const Bone& other) const { return text == other.text && blocks == other.blocks; }
};

// Without a grammar, documentation may also be a string on lines of its own, as in Elixir, Julia and Lisp.
bool may_be_docstring(const Source& source, const Row& row) {
  const auto is_string = [](const SourceToken& token) {
    return token.role.kind == context_builder::ByteRole::Kind::string;
  };
  return source.language == nullptr && (row.spelling.starts_with("@doc") || row.spelling.starts_with("@moduledoc") ||
                                        std::ranges::all_of(row.tokens, is_string));
}

// Less what a formatter may change: the kind of quotes, a comma before a closing bracket, and JavaScript's semicolons.
std::vector<Bone> skeleton_of(const Version& version, Scope scope) {
  const bool has_optional_semicolons = version.source.family() == "js";
  std::vector<Bone> bones;
  for (const Row& row : version.rows) {
    if (row.is_comment || may_be_docstring(version.source, row)) continue;
    for (const SourceToken& token : row.tokens) {
      if ((scope == Scope::types && token.role.is_typing) || (has_optional_semicolons && token.is_code_mark(";")))
        continue;
      if (token.is_code_mark(")]}") && !bones.empty() && bones.back().text == "," && bones.back().row != &row)
        bones.pop_back();
      bones.push_back({token.is_mark("'") ? "\"" : token.text, token.role.blocks, &row});
    }
  }
  // The parentheses of a list of parameters count as typing, so its final comma is left before something else.
  const auto is_comma = [](const Bone& bone) { return bone.text == ","; };
  if (scope == Scope::types && !version.source.family().starts_with("python")) std::erase_if(bones, is_comma);
  return bones;
}
}  // namespace

void check_scope(const Version& before, const Version& after, const std::vector<RowExchange>& exchanges, Scope scope) {
  if (scope == Scope::anything) return;
  const auto refuse = [&](const Row& row, const char* text) {
    throw support::Error(
        fmt::format("the model changed more than the {}, at line {} of the {} text: {}",
                    scope == Scope::types ? "types" : "documentation", row.line + 1, text, quoted_code(row.spelling)),
        "try again on one function, or with a larger model");
  };
  const std::vector<Bone> old_bones = skeleton_of(before, scope);
  const std::vector<Bone> new_bones = skeleton_of(after, scope);
  const auto [old_bone, new_bone] =
      std::mismatch(old_bones.begin(), old_bones.end(), new_bones.begin(), new_bones.end());
  if (new_bone != new_bones.end()) refuse(*new_bone->row, "new");
  if (old_bone != old_bones.end()) refuse(*old_bone->row, "old");

  // A comment may give way to a better one, about which the user is asked. An import or a type may not simply go.
  for (const RowExchange& exchange : exchanges) {
    for (const auto& [index, part] : exchange.lost) {
      const Row& row = before.rows[index];
      const auto takes_its_place = [&](std::size_t fresh) { return after.rows[fresh].is_comment == row.is_comment; };
      if (!part && std::ranges::none_of(exchange.fresh, takes_its_place)) refuse(row, "old");
    }
  }
}
}  // namespace completion
