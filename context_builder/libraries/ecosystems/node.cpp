// The libraries of JavaScript and TypeScript: declarations in node_modules, or else the package's own code.
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "context_builder/libraries/installation.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"
#include "context_builder/text/words.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;
using Manifest = nlohmann::json;

// Declarations first. An import may spell `.js` for any of them.
std::optional<fs::path> node_module_at(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  const std::string whole = (normal.has_filename() ? normal : normal.parent_path()).native();
  const std::string extension = normal.extension().native();
  const bool has_extension = support::is_listed(extension, ".js .mjs .cjs .ts .mts .cts");
  const std::string stem = whole.substr(0, whole.size() - (has_extension ? extension.size() : 0));
  for (const char* ending :
       {".d.ts", ".d.mts", ".d.cts", ".ts", ".mts", ".cts", "/index.d.ts", ".js", ".mjs", ".cjs", "/index.js"}) {
    if (fs::path file = stem + ending; is_file(file)) return file;
  }
  return std::nullopt;
}

// `target` is a value of "exports": a path, a list, or conditions.
std::optional<fs::path> exported_file(const fs::path& package, const Manifest& target, const std::string& starred,
                                      int depth = 0) {
  constexpr int deepest = 8;
  if (target.is_string()) {
    std::string path = target.get<std::string>();
    if (const std::size_t star = path.find('*'); star != std::string::npos) path.replace(star, 1, starred);
    return node_module_at(package / path);
  }
  if (depth == deepest || !target.is_structured()) return std::nullopt;
  if (target.is_array())
    return target.empty() ? std::nullopt : exported_file(package, target.front(), starred, depth + 1);
  for (const char* condition : {"types", "import", "require", "node", "default"}) {
    if (!target.contains(condition)) continue;
    if (auto file = exported_file(package, target[condition], starred, depth + 1)) return file;
  }
  return std::nullopt;
}

// `subpath` is "." or "./name".
std::optional<fs::path> entry_of(const fs::path& package, const std::string& subpath) {
  const std::string text = small_text(package / "package.json");
  const Manifest manifest = Manifest::parse(text.empty() ? "{}" : text, nullptr, false);
  if (!manifest.is_object()) {
    spdlog::info("the library {} is skipped: its package.json is not valid", package.string());
    return std::nullopt;
  }
  std::vector<std::optional<fs::path>> files;
  if (const auto exports = manifest.find("exports"); exports != manifest.end()) {
    if (subpath == ".") files.push_back(exported_file(package, *exports, ""));
    for (const auto& [key, target] : exports->items()) {
      if (key == subpath) files.insert(files.begin(), exported_file(package, target, ""));
      if (key.ends_with('*') && subpath.starts_with(key.substr(0, key.size() - 1)))
        files.push_back(exported_file(package, target, subpath.substr(key.size() - 1)));
    }
  }
  for (const char* field : {"types", "typings", "main"}) {
    if (subpath == "." && manifest.contains(field)) files.push_back(exported_file(package, manifest[field], ""));
  }
  files.push_back(node_module_at(package / (subpath == "." ? "index" : subpath)));
  std::erase(files, std::nullopt);
  const auto typed = std::ranges::find_if(files, [](const auto& file) { return file->native().ends_with("ts"); });
  return typed != files.end() ? *typed : files.empty() ? std::nullopt : files.front();
}

// pnpm's links lead to another node_modules, and a workspace's lead to the project's own code.
std::optional<ModuleFiles> in_node_modules(const std::optional<fs::path>& file, bool is_standard) {
  constexpr std::string_view folder = "/node_modules/";
  std::error_code error;
  const fs::path real = file ? fs::canonical(*file, error) : fs::path();
  const std::size_t found = real.native().rfind(folder);
  if (found == std::string::npos) return std::nullopt;
  return ModuleFiles{real.native().substr(0, found + folder.size() - 1), {real}, is_standard};
}

// `a as b` in a list of imports or exports, or `a: b` in a pattern.
void add_listed(std::string_view list, const std::string& module, std::vector<Import>& imports) {
  static const Regex item(R"( (?: type \s+ (?! as \b ) )? ( \w+ ) (?: (?: \s+ as \s | \s* : ) \s* \w+ )? )");
  item.for_each(list, [&](const Regex::Match& each) {
    if (module.empty() && last_word(each.whole) == each.group) return;
    imports.push_back({std::string(last_word(each.whole)), module, {std::string(each.group)}});
  });
}

// What stands between `import` and `from`, or between `const` and `= require`.
void add_clause(std::string_view clause, const std::string& module, std::vector<Import>& imports) {
  static const Regex default_name(R"( \A \s* (?: type \s+ )? (?! type \b ) ( \w+ ) )");
  if (const auto name = default_name.find(clause)) imports.push_back({std::string(name->group), module, {"default"}});
  if (const std::size_t brace = clause.find('{'); brace != std::string_view::npos) {
    add_listed(clause.substr(brace), module, imports);
  } else if (clause.find('*') != std::string_view::npos) {
    imports.push_back({std::string(last_word(trim(clause))), module});
  }
}

class Node final : public Installation {
 public:
  [[nodiscard]] std::vector<Import> imports_in(std::string_view code) const override {
    static const Regex from_module(R"(
        \b (?: import | export ) \b ( \s* (?: type \s+ )? (?: \w+ \s* ,? \s* )? (?: \{ [^{}]* \} | \* (?: \s* as \s+ \w+ )? )? )
        \s* \b from \s* ['"] [^'"\n]+ )");
    static const Regex required(R"(
        \b (?: (?: const | let | var | import ) \s* ( \w+ | \{ [^{}]* \} ) | module \. exports ) \s* = \s* require \( ['"] [^'"\n]+ )");
    static const Regex renamed(R"( \b export \s* (?: type \s* )? ( \{ [^{}]* \} ) (?! \s* from ) )");
    static const Regex chief(R"(
        (?: \b export \s+ default \s+ (?: (?: abstract | async | class | function | interface ) \s+ )* | \b exports? \s* = \s* )
        (?! require \b ) ( \w+ ) )");
    std::vector<Import> imports;
    const auto add_statement = [&](const Regex::Match& found) {
      const std::string module(found.whole.substr(found.whole.find_last_of("'\"") + 1));
      found.group == found.whole ? imports.push_back({"", module}) : add_clause(found.group, module, imports);
    };
    from_module.for_each(code, add_statement);
    required.for_each(code, add_statement);
    renamed.for_each(code, [&](const Regex::Match& found) { add_listed(found.group, "", imports); });
    chief.for_each(code,
                   [&](const Regex::Match& found) { imports.push_back({"default", "", {std::string(found.group)}}); });
    // A test runner declares globals.
    static const Regex has_tests(R"( ^ [\ \t]* (?: describe | test | it | beforeEach ) [.(] )");
    if (has_tests.is_in(code))
      imports.insert(imports.end(), {{"", "@types/jest"}, {"", "@types/mocha"}, {"", "@types/jasmine"}});
    return imports;
  }

  [[nodiscard]] std::optional<ModuleFiles> locate(const std::string& module, const Importer& from) const override {
    if (module.starts_with('.')) {
      if (from.library == nullptr) return std::nullopt;
      return in_node_modules(node_module_at(from.file.parent_path() / module), from.library->is_standard);
    }
    if (module.starts_with('/')) return std::nullopt;
    const std::string name = module.substr(module.starts_with("node:") ? 5 : 0);
    const std::size_t end = std::min(name.find('/', name.starts_with('@') ? name.find('/') + 1 : 0), name.size());
    const std::string package = name.substr(0, end);
    std::string types = package;
    if (const std::size_t slash = types.find('/'); slash != std::string::npos)
      types.replace(slash, 1, "__").erase(0, 1);

    std::optional<fs::path> untyped;
    for (fs::path above = from.file.parent_path(); above.has_relative_path(); above = above.parent_path()) {
      const fs::path modules = above / "node_modules";
      if (!is_folder(modules)) continue;
      if (const fs::path builtin = modules / "@types/node" / (name + ".d.ts"); is_file(builtin))
        return in_node_modules(builtin, true);
      for (const fs::path& folder : {modules / package, modules / "@types" / types}) {
        const std::optional<fs::path> file =
            is_folder(folder) ? entry_of(folder, '.' + name.substr(end)) : std::nullopt;
        if (file && file->native().ends_with("ts")) return in_node_modules(file, false);
        if (!untyped) untyped = file;
      }
    }
    return in_node_modules(untyped, false);
  }

  [[nodiscard]] std::string identity() const override { return "node"; }
};
}  // namespace

std::unique_ptr<Installation> find_node(const ProjectFolder&) { return std::make_unique<Node>(); }
}  // namespace context_builder
