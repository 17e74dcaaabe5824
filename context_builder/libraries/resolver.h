// Follows names through libraries: imports, re-exports, members, bases and return types.
#pragma once

#include <cstddef>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/libraries/library_cache.h"

namespace context_builder {
// A definition in a library. The module keeps the rest alive.
struct Found {
  SharedModule module;
  const Surface* surface;
  const Symbol* symbol;

  [[nodiscard]] bool is_standard() const { return module->files.is_standard; }
};

// What a name stands for: a module, definitions such as the overloads of a function, or both. A type, a value of it and
// a call that returns it are not told apart, since they have the same members.
struct Meaning {
  SharedModule module;
  std::vector<Found> definitions;

  [[nodiscard]] bool is_known() const { return module || !definitions.empty(); }
};

// For one thread and one piece of work, which may draw on only so many bytes of libraries.
class Resolver {
 public:
  Resolver(LibraryCache& cache, Reading reading, std::stop_token stop = {})
      : cache_(cache), reading_(reading), stop_(std::move(stop)) {}

  [[nodiscard]] Meaning imported(const std::shared_ptr<const Installation>& installation, const Import& import,
                                 const Importer& from);
  [[nodiscard]] Meaning member(const Meaning& holder, const std::string& name);
  // The public ones, one definition for each name. Those that a type inherits come after its own.
  [[nodiscard]] std::vector<Found> members(const Meaning& holder);
  // The type that holds a member.
  [[nodiscard]] static std::optional<Found> owner_of(const Found& member);

 private:
  [[nodiscard]] SharedModule load(const std::shared_ptr<const Installation>& installation, const std::string& name,
                                  const Importer& from);
  [[nodiscard]] Meaning follow(const SharedModule& module, const Surface& surface, const Import& import);
  [[nodiscard]] Meaning in_module(const SharedModule& module, const std::string& name);
  [[nodiscard]] Meaning search_module(const SharedModule& module, const std::string& name);
  [[nodiscard]] Meaning submodule(const SharedModule& module, const std::string& name);
  // The module, and those whose names it takes over wholesale.
  [[nodiscard]] const std::vector<SharedModule>& closure_of(const SharedModule& module);
  // The type of a value or of a function's result, and then its bases.
  [[nodiscard]] std::vector<Found> lineage(const Meaning& meaning);
  [[nodiscard]] const std::vector<Found>& types_named_by(const Found& found);

  LibraryCache& cache_;
  Reading reading_;
  std::stop_token stop_;
  std::size_t bytes_ = 0;
  std::size_t depth_ = 0;
  std::map<const Surface*, SharedModule> modules_;  // By their first file, so that each has one identity here.
  std::map<const Module*, std::vector<SharedModule>> closures_;
  std::map<std::pair<const Module*, std::string>, std::optional<Meaning>> names_;  // Empty while it is being sought.
  std::map<const Symbol*, std::vector<Found>> types_;
};
}  // namespace context_builder
