#include "context_builder/libraries/resolver.h"

#include <algorithm>
#include <set>

#include "context_builder/size_limits.h"
#include "context_builder/text/regex.h"

namespace context_builder {
namespace {
constexpr std::size_t deepest_search = 24;
constexpr std::size_t most_in_closure = 96;
constexpr std::size_t most_in_lineage = 24;

// What these hold is what a caller goes on with.
constexpr std::string_view transparent_types =
    "Optional Union Awaitable Coroutine Annotated ClassVar Final Generic Protocol Promise PromiseLike Readonly Partial "
    "Result Option Box Arc Rc ContextManager Any None TypeVar TypeAlias object";

void add_defined(const SharedModule& module, std::string_view owner, std::optional<std::string_view> name,
                 std::vector<Found>& found) {
  for (const auto& surface : module->surfaces) {
    for (const Symbol& symbol : surface->find(owner, name)) found.push_back({module, surface.get(), &symbol});
  }
}
}  // namespace

SharedModule Resolver::load(const std::shared_ptr<const Installation>& installation, const std::string& name,
                            const Importer& from) {
  const bool may_read = bytes_ < limits::library_bytes_at_once && !stop_.stop_requested();
  const SharedModule module = cache_.module(installation, name, from, may_read ? reading_ : Reading::cached);
  if (!module) return nullptr;
  const auto [known, is_new] = modules_.try_emplace(module->surfaces.front().get(), module);
  for (const auto& surface : module->surfaces) bytes_ += is_new ? surface->source_bytes : 0;
  return known->second;
}

Meaning Resolver::imported(const std::shared_ptr<const Installation>& installation, const Import& import,
                           const Importer& from) {
  Meaning meaning{load(installation, import.module, from)};
  for (const std::string& name : import.members) {
    const SharedModule module = meaning.module;
    meaning = member(meaning, name);
    // CommonJS has one name for a module and for its chief export.
    if (name == "default" && !meaning.module) meaning.module = module;
  }
  return meaning;
}

Meaning Resolver::follow(const SharedModule& module, const Surface& surface, const Import& import) {
  if (import.module.empty()) return in_module(module, import.members.front());
  return imported(module->installation, import, {surface.file, &module->files});
}

const std::vector<SharedModule>& Resolver::closure_of(const SharedModule& module) {
  const auto [entry, is_new] = closures_.try_emplace(module.get(), std::vector{module});
  if (!is_new) return entry->second;
  std::vector<SharedModule> closure{module};
  for (std::size_t next = 0; next < closure.size(); ++next) {
    const SharedModule holder = closure[next];
    for (const auto& surface : holder->surfaces) {
      for (const Import& import : surface->imports) {
        if (!import.name.empty() || closure.size() == most_in_closure) continue;
        const SharedModule taken = follow(holder, *surface, import).module;
        if (taken && std::ranges::count(closure, taken) == 0) closure.push_back(taken);
      }
    }
  }
  return entry->second = std::move(closure);
}

Meaning Resolver::in_module(const SharedModule& module, const std::string& name) {
  if (depth_ == deepest_search) return {};
  const auto [entry, is_new] = names_.try_emplace({module.get(), name});
  // In `from . import path`, the name that is being sought can only be a submodule.
  if (!is_new) return entry->second ? *entry->second : submodule(module, name);
  ++depth_;
  entry->second = search_module(module, name);
  --depth_;
  return *entry->second;
}

Meaning Resolver::search_module(const SharedModule& module, const std::string& name) {
  const auto search = [&](const SharedModule& holder) -> Meaning {
    // Where a name is both imported and defined, the definition stands in for an import that can fail.
    for (const auto& surface : holder->surfaces) {
      for (const Import& import : surface->imports) {
        if (import.name != name) continue;
        if (Meaning meaning = follow(holder, *surface, import); meaning.is_known()) return meaning;
      }
    }
    Meaning defined;
    add_defined(holder, "", name, defined.definitions);
    return defined;
  };
  if (Meaning own = search(module); own.is_known()) return own;
  for (const SharedModule& holder : std::vector(closure_of(module))) {
    if (Meaning taken = holder == module ? Meaning() : search(holder); taken.is_known()) return taken;
  }
  return submodule(module, name);
}

Meaning Resolver::submodule(const SharedModule& module, const std::string& name) {
  const std::optional<std::string> spelled = module->installation->submodule(name);
  const Surface& surface = *module->surfaces.front();
  const bool is_package =
      surface.language->modules.ecosystem != languages::Ecosystem::python || surface.file.stem() == "__init__";
  return {spelled && is_package ? load(module->installation, *spelled, {surface.file, &module->files}) : nullptr};
}

const std::vector<Found>& Resolver::types_named_by(const Found& found) {
  static const Regex path(R"( [A-Za-z_] \w* (?: (?: \. | :: ) \w+ )* (?! \w | \ ? = ) )");
  const auto [entry, is_new] = types_.try_emplace(found.symbol);
  if (!is_new) return entry->second;
  std::vector<Found> types;
  const bool is_type = found.symbol->kind == Kind::type;
  bool has_enough = false;
  path.for_each(found.symbol->types, [&](const Regex::Match& named) {
    // A type's arguments are not its bases, and a list of things is not a thing.
    const std::string_view before(std::string_view(found.symbol->types).begin(), named.whole.begin());
    const auto open = std::ranges::count(before, '<') + std::ranges::count(before, '[') -
                      std::ranges::count(before, '>') - std::ranges::count(before, ']');
    const std::string_view last = last_word(named.whole);
    if (has_enough || (is_type && open > 0) || support::is_listed(last, transparent_types)) return;
    Meaning meaning{found.module};
    for_each_word(named.whole, [&](std::string_view word) { meaning = member(meaning, std::string(word)); });
    // The names of a namespace are kept with those of its file.
    if (!meaning.is_known() && last != named.whole &&
        found.surface->language->has(languages::Language::templates | languages::Language::preprocessor))
      meaning = in_module(found.module, std::string(last));
    if (const auto owner = support::is_listed(last, "Self this") ? owner_of(found) : std::nullopt)
      meaning = {nullptr, {*owner}};
    types.insert(types.end(), meaning.definitions.begin(), meaning.definitions.end());
    const bool has_arguments =
        std::string_view(named.whole.end(), std::string_view(found.symbol->types).end()).find_first_of("[<") == 0;
    has_enough = !is_type && (!types.empty() || has_arguments);
  });
  return entry->second = std::move(types);
}

std::vector<Found> Resolver::lineage(const Meaning& meaning) {
  std::vector<Found> all = meaning.definitions;
  for (std::size_t next = 0; next < all.size() && all.size() < meaning.definitions.size() + most_in_lineage; ++next) {
    for (const Found& type : types_named_by(Found(all[next]))) {
      if (std::ranges::count(all, type.symbol, &Found::symbol) == 0) all.push_back(type);
    }
  }
  std::erase_if(all, [](const Found& each) { return each.symbol->kind != Kind::type; });
  return all;
}

Meaning Resolver::member(const Meaning& holder, const std::string& name) {
  if (depth_ == deepest_search) return {};
  Meaning meaning;
  ++depth_;
  for (const Found& type : lineage(holder)) {
    if (meaning.definitions.empty()) add_defined(type.module, type.symbol->name, name, meaning.definitions);
  }
  --depth_;
  return meaning.is_known() || !holder.module ? meaning : in_module(holder.module, name);
}

std::vector<Found> Resolver::members(const Meaning& holder) {
  std::vector<Found> all;
  for (const Found& type : lineage(holder)) add_defined(type.module, type.symbol->name, std::nullopt, all);
  if (holder.module && all.empty()) {
    for (const SharedModule& module : std::vector(closure_of(holder.module))) {
      add_defined(module, "", std::nullopt, all);
      // A package's front file is mostly re-exports. What any other file imports is for its own use.
      const Surface& surface = *module->surfaces.front();
      if (!support::is_listed(surface.file.stem().stem().native(), "__init__ index lib mod")) continue;
      for (const Import& import : surface.imports) {
        if (import.name.empty() || import.name.starts_with('_')) continue;
        const Meaning meaning = in_module(module, import.name);
        if (meaning.definitions.empty() || meaning.definitions.front().is_standard() != module->files.is_standard)
          continue;
        all.push_back(meaning.definitions.front());
      }
    }
  }
  std::set<std::string_view> names;
  std::erase_if(all,
                [&](const Found& each) { return !each.symbol->is_public || !names.insert(each.symbol->name).second; });
  return all;
}

std::optional<Found> Resolver::owner_of(const Found& member) {
  std::vector<Found> types;
  if (!member.symbol->owner.empty()) add_defined(member.module, "", member.symbol->owner, types);
  const auto type = std::ranges::find(types, Kind::type, [](const Found& each) { return each.symbol->kind; });
  return type == types.end() ? std::nullopt : std::optional(*type);
}
}  // namespace context_builder
