// What a cursor may need from libraries.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "context_builder/libraries/listing.h"
#include "context_builder/libraries/survey.h"

namespace context_builder {
struct Needs {
  SignatureList list;
  std::size_t percent = 0;           // Of the working set, which it has first call on.
  std::optional<std::string> chief;  // At a third party's call or member, the signature that is needed most.
};

[[nodiscard]] Needs find_needs(Resolver& resolver, const LibraryScope& scope, const Survey& survey,
                               std::string_view text, std::size_t cursor);
}  // namespace context_builder
