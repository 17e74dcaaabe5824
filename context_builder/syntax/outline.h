// What a source text defines, uses and imports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/text/text.h"
#include "context_builder/text/words.h"

namespace context_builder {
// Views the text that was outlined.
struct Name {
  std::string_view spelling;
  Word word{};
  std::uint32_t line = 0;
};

enum class Kind : std::uint8_t { function, type, value };

struct Definition {
  Name name;
  Kind kind = Kind::function;
  LineRange signature;                  // all before the body, from the first decorator or attribute
  LineRange whole;                      // starts where the signature does
  std::optional<std::uint32_t> parent;  // the index of the type that holds it, which comes earlier
};

struct Outline {
  std::vector<Definition> definitions;  // in the text's order; nothing that is local to a function
  std::vector<Name> references;         // what is called, named as a type or imported
  std::vector<std::string> imports;     // modules and paths as they are written, without quotes
  std::vector<LineRange> props;         // of a Vue or Svelte component: where it says what it takes
};
}  // namespace context_builder
