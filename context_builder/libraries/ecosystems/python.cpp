// Python's libraries: the project's environment, or else the active one, or else the interpreter's on the path.
#include <algorithm>

#include "context_builder/libraries/installation.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"
#include "context_builder/text/words.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

// `lib/python3.N`, the newest.
std::optional<fs::path> python_library_in(const fs::path& prefix) {
  std::optional<fs::path> newest;
  for (const fs::path& entry : entries_of(prefix / "lib")) {
    const bool is_newer = !newest || entry.native().size() >= newest->native().size();
    if (entry.filename().native().starts_with("python3.") && is_newer) newest = entry;
  }
  return newest;
}

// Stubs first.
std::optional<fs::path> python_module_at(const fs::path& stem) {
  for (const char* ending : {"/__init__.pyi", ".pyi", "/__init__.py", ".py"}) {
    if (fs::path file = stem.native() + ending; is_file(file)) return file;
  }
  return std::nullopt;
}

class Python final : public Installation {
 public:
  explicit Python(const ProjectFolder& project) : root_(project.root) {
    std::optional<fs::path> prefix = project.find_above({".venv/lib", "venv/lib", "env/pyvenv.cfg", ".env/pyvenv.cfg"});
    if (prefix) prefix = prefix->parent_path();
    if (!prefix) prefix = project.variable("VIRTUAL_ENV");
    if (!prefix) prefix = project.variable("CONDA_PREFIX");
    const std::optional<fs::path> interpreter = project.prefix_of("python3");
    const std::optional<fs::path> own = python_library_in(prefix.value_or(interpreter.value_or("/usr")));
    if (!own) return;

    static const Regex home(R"( ^ home \ * = \ * ( / .* \S ) )");
    const std::string config = prefix ? small_text(*prefix / "pyvenv.cfg") : "";
    const auto base = home.find(config);
    add_packages(*own / "site-packages");
    if (!prefix) {
      if (const auto user = project.variable("HOME"))
        add_packages(*user / ".local/lib" / own->filename() / "site-packages");
      add_packages(own->parent_path().parent_path() / "local/lib" / own->filename() / "dist-packages");
      add_packages(own->parent_path() / "python3/dist-packages");
    }
    for (const fs::path& packages : packages_) standard_.push_back(packages / "mypy/typeshed/stdlib");
    standard_.push_back(base ? fs::path(base->group).parent_path() / "lib" / own->filename() : *own);
  }

  [[nodiscard]] std::vector<Import> imports_in(std::string_view code) const override {
    static const Regex statement(
        R"( ^ [\ \t]* (?: from \ + ( [\w.]+ ) \ + )? import \b [\ \t]* (?: \( [^()]* \) | (?: \\ \n | [^\n;] )*+ ) )");
    static const Regex item(R"( ( \* | [\w.]+ ) (?: \s+ as \s+ \w+ )? )");
    std::vector<Import> imports;
    statement.for_each(code, [&](const Regex::Match& found) {
      const bool has_from = found.group.size() < found.whole.size();
      const std::string_view rest = has_from ? std::string_view(found.group.end(), found.whole.end()) : found.whole;
      item.for_each(rest.substr(rest.find("import") + 6), [&](const Regex::Match& each) {
        const std::string name(each.group);
        const std::string bound(last_word(each.whole));
        const std::string first = name.substr(0, name.find('.'));
        if (!has_from) return imports.push_back(each.whole == name ? Import{first, first} : Import{bound, name});
        imports.push_back(name == "*" ? Import{"", std::string(found.group)}
                                      : Import{bound, std::string(found.group), {name}});
      });
    });
    return imports;
  }

  [[nodiscard]] std::optional<ModuleFiles> locate(const std::string& module, const Importer& from) const override {
    const std::size_t dots = std::min(module.find_first_not_of('.'), module.size());
    std::string path = module.substr(dots);
    std::ranges::replace(path, '.', '/');
    if (dots > 0) {
      if (from.library == nullptr) return std::nullopt;
      fs::path folder = from.file;
      for (std::size_t level = 0; level < dots; ++level) folder = folder.parent_path();
      const std::optional<fs::path> file = python_module_at(path.empty() ? folder : folder / path);
      return file ? std::optional(ModuleFiles{from.library->root, {*file}, from.library->is_standard}) : std::nullopt;
    }
    const std::string top = path.substr(0, path.find('/'));
    if (from.library == nullptr && is_in_project(top, from.file)) return std::nullopt;
    for (const fs::path& folder : packages_) {
      std::optional<fs::path> file = python_module_at(folder / (top + "-stubs" + path.substr(top.size())));
      if (!file) file = python_module_at(folder / path);
      if (file) return ModuleFiles{folder, {*file}};
    }
    for (const fs::path& folder : standard_) {
      if (const auto file = python_module_at(folder / path)) return ModuleFiles{folder, {*file}, true};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> submodule(const std::string& name) const override { return '.' + name; }
  [[nodiscard]] std::string identity() const override {
    return standard_.empty() ? "python" : standard_.front().native();
  }

 private:
  void add_packages(const fs::path& folder) {
    std::error_code error;
    if (fs::path real = fs::canonical(folder, error); real.filename() == folder.filename())
      packages_.push_back(std::move(real));
  }

  // An installed copy of the project is older than the project.
  [[nodiscard]] bool is_in_project(const std::string& top, const fs::path& importer) const {
    const bool is_script = !is_file(importer.parent_path() / "__init__.py");
    return python_module_at(root_ / top) || python_module_at(root_ / "src" / top) ||
           (is_script && python_module_at(importer.parent_path() / top));
  }

  fs::path root_;
  std::vector<fs::path> packages_;
  std::vector<fs::path> standard_;
};
}  // namespace

std::unique_ptr<Installation> find_python(const ProjectFolder& project) { return std::make_unique<Python>(project); }
}  // namespace context_builder
