// Finds what a project's source takes from libraries. It reads names from left to right, as the line being typed seldom
// parses, and gives a variable the type of what was last assigned to it or declared for it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/libraries/resolver.h"

namespace context_builder {
// A class that derives from a library's, or a function that returns one, is there too, as `name()`.
using Variables = std::map<std::string, Meaning, std::less<>>;

// One source file's way into its libraries.
struct LibraryScope {
  std::filesystem::path file;
  const languages::Language* language;
  std::shared_ptr<const Installation> installation;
  std::vector<Import> imports;
};

struct Use {
  Meaning meaning;
  std::size_t offset = 0;
  bool is_variable = false;  // Then the library's name is not spelled here.
};

struct Uses {
  std::vector<Use> all;
  Variables variables;
  std::vector<std::string_view> unknown_members;  // Names after a dot whose receiver is not known.

  // At the cursor.
  Meaning receiver;  // In `table.add▮`.
  Meaning callee;    // In `table.add_row(▮`.
  std::string_view partial_word;
};

// `elsewhere` has the variables of other files, for those that this one does not explain: fields, untyped parameters.
[[nodiscard]] Uses find_uses(Resolver& resolver, const LibraryScope& scope, std::string_view text,
                             const Variables& elsewhere, std::size_t cursor = std::string_view::npos);
}  // namespace context_builder
