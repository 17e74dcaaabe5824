// Decides which occurrences of a name, in one file, mean a given declaration.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "context_builder/names/occurrences.h"
#include "context_builder/syntax/source.h"

namespace context_builder::names {
struct Subject {
  const Source& home;
  const Blocks& blocks;  // Of its home.
  const Occurrence& declaration;
  std::string_view name;
  // Whether another file or type declares the same name. It reads files, and most uses are clear without it.
  std::function<bool()> has_rivals;
};

[[nodiscard]] std::vector<Occurrence> uses_among(std::span<const Occurrence> all, const Subject& subject,
                                                 const Source& source, const Blocks& blocks);
}  // namespace context_builder::names
