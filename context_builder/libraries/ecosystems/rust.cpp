// Rust's libraries: the crates that Cargo.lock names, in the vendor folder or the registry's sources, and rust-src.
#include <algorithm>
#include <map>
#include <utility>

#include "context_builder/libraries/installation.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

// Flattens `a::{b, c::{self, d as e}, f::*}`.
void add_use_tree(std::string_view tree, std::vector<Import>& imports) {
  static const Regex token(R"( \w+ | [{},*] )");
  std::vector<std::string> path;
  std::vector<std::size_t> groups{0};  // The length of the path at each open brace.
  std::optional<std::string> bound;
  bool is_renaming = false;
  const auto finish = [&] {
    if (bound && !path.empty()) imports.push_back({*bound, path.front(), {path.begin() + 1, path.end()}});
    bound.reset();
    path.resize(groups.back());
  };
  token.for_each(tree, [&](const Regex::Match& found) {
    const std::string word(found.whole);
    if (word == "{") {
      groups.push_back(path.size());
      bound.reset();
    } else if (word == "," || word == "}") {
      finish();
      if (word == "}" && groups.size() > 1) groups.pop_back();
    } else if (std::exchange(is_renaming, word == "as") || word == "*") {
      bound = word == "*" ? "" : word;
    } else if (word != "as") {
      if (word != "self" || path.empty()) path.push_back(word);
      bound = path.back();
    }
  });
  finish();
}

std::optional<fs::path> rust_module_at(const fs::path& stem) {
  for (const char* ending : {".rs", "/mod.rs", "/lib.rs"}) {
    if (fs::path file = stem.native() + ending; is_file(file)) return file;
  }
  return std::nullopt;
}

class Rust final : public Installation {
 public:
  explicit Rust(const ProjectFolder& project) : lock_(project.find_above({"Cargo.lock"}).value_or("")) {
    const fs::path home = project.variable("HOME").value_or("/");
    sources_ = entries_of(project.variable("CARGO_HOME").value_or(home / ".cargo") / "registry/src");
    if (std::error_code error; !lock_.empty() && !fs::is_symlink(lock_.parent_path() / "vendor", error))
      sources_.insert(sources_.begin(), lock_.parent_path() / "vendor");
    for (const fs::path& toolchain :
         entries_of(project.variable("RUSTUP_HOME").value_or(home / ".rustup") / "toolchains")) {
      if (const fs::path library = toolchain / "lib/rustlib/src/rust/library"; is_folder(library)) standard_ = library;
    }
    read_lock();
  }

  [[nodiscard]] std::vector<Import> imports_in(std::string_view code) const override {
    static const Regex use(R"( (?: ^ | [\ \t] ) use \s ( [\w\s:{},*]+ ) ; )");
    std::vector<Import> imports;
    use.for_each(code, [&](const Regex::Match& found) { add_use_tree(found.group, imports); });
    return imports;
  }

  [[nodiscard]] std::optional<ModuleFiles> locate(const std::string& module, const Importer& from) const override {
    if (from.library != nullptr) {
      const bool stands_for_folder = from.file.stem() == "mod" || from.file.stem() == "lib";
      const fs::path own = stands_for_folder ? from.file.parent_path() : fs::path(from.file).replace_extension();
      const fs::path crate = from.library->root / *from.file.lexically_relative(from.library->root).begin() / "src";
      const fs::path stem = module == "self"    ? own
                            : module == "super" ? own.parent_path()
                            : module == "crate" ? crate
                                                : own / module;
      if (const auto file = rust_module_at(stem))
        return ModuleFiles{from.library->root, {*file}, from.library->is_standard};
    }
    if (support::is_listed(module, "std core alloc") && !standard_.empty())
      return ModuleFiles{standard_, {standard_ / module / "src/lib.rs"}, true};
    const auto crate = crates_.find(module);
    if (crate == crates_.end()) return std::nullopt;
    const auto& [name, version] = crate->second;
    for (const fs::path& folder : sources_) {
      for (const fs::path& own : {folder / (name + '-' += version), folder / name}) {
        if (is_file(own / "src/lib.rs")) return ModuleFiles{folder, {own / "src/lib.rs"}};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> submodule(const std::string& name) const override { return name; }
  [[nodiscard]] std::string identity() const override { return "rust " + lock_.native(); }

 private:
  // Cargo writes each package's fields in this order. Where a crate has two versions, its users name theirs.
  void read_lock() {
    static const Regex package(R"( ^ name \ = \ " ( [\w-]+ ) " \n version \ = \ " [\w.+-]+ (?= " \n source ) )");
    static const Regex own_package(R"( ^ version .* \n dependencies \ = \ \[ [^\]]* )");
    const std::string text = small_text(lock_);
    std::string chosen;
    own_package.for_each(text, [&](const Regex::Match& found) { chosen += found.whole; });
    package.for_each(text, [&](const Regex::Match& found) {
      const std::string name(found.group);
      std::string spelled = name;
      std::ranges::replace(spelled, '-', '_');
      const auto is_chosen = [&](const auto& crate) {
        return chosen.find('"' + name + ' ' + crate.second) != std::string::npos;
      };
      if (!crates_.contains(spelled) || !is_chosen(crates_[spelled]))
        crates_[spelled] = {name, std::string(found.whole.substr(found.whole.rfind('"') + 1))};
    });
  }

  fs::path lock_;
  std::vector<fs::path> sources_;
  fs::path standard_;
  std::map<std::string, std::pair<std::string, std::string>> crates_;  // Name and version, by the name in code.
};
}  // namespace

std::unique_ptr<Installation> find_rust(const ProjectFolder& project) { return std::make_unique<Rust>(project); }
}  // namespace context_builder
