// Go's libraries: the vendor folder, the module cache at the versions that go.mod names, and the standard library.
#include <map>

#include "context_builder/libraries/installation.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"
#include "context_builder/text/words.h"
#include "support/os/paths.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

// The module cache spells a capital as `!` and the small letter.
std::string as_cached(std::string_view path) {
  std::string spelled;
  for (const char letter : path) (spelled += is_capital(letter) ? "!" : "") += support::lower_case(letter);
  return spelled;
}

// By convention: `yaml` for gopkg.in/yaml.v3, `chi` for go-chi/chi/v5, and `isatty` for mattn/go-isatty.
std::string go_package_name(std::string_view path) {
  static const Regex name(R"( (?: \A | / ) (?: go [-.] )? ( \w+? ) (?: [-.] go )? (?: [./] v \d+ )? \z )");
  const auto found = name.find(path);
  return std::string(found ? found->group : last_word(path));
}

std::optional<ModuleFiles> go_package_in(const fs::path& root, const std::string& folder, bool is_standard) {
  ModuleFiles package{root, {}, is_standard};
  for (fs::path& file : entries_of(root / folder)) {
    if (file.extension() == ".go" && !file.native().ends_with("_test.go")) package.files.push_back(std::move(file));
  }
  return package.files.empty() ? std::nullopt : std::optional(package);
}

class Go final : public Installation {
 public:
  explicit Go(const ProjectFolder& project) : manifest_(project.find_above({"go.mod"}).value_or("")) {
    const fs::path home = project.variable("HOME").value_or("/");
    cache_ = project.variable("GOMODCACHE").value_or(project.variable("GOPATH").value_or(home / "go") / "pkg/mod");
    standard_ = project.variable("GOROOT").value_or(project.prefix_of("go").value_or("/usr/local/go")) / "src";
    if (std::error_code error; !manifest_.empty() && !fs::is_symlink(manifest_.parent_path() / "vendor", error))
      vendor_ = manifest_.parent_path() / "vendor";
    static const Regex requirement(R"( ^ [\ \t]* (?: require \ + )? ( [^\s(]+ ) \ + v [^\s/]+ (?! .* => ) )");
    requirement.for_each(small_text(manifest_), [this](const Regex::Match& found) {
      versions_.emplace(found.group, found.whole.substr(found.whole.rfind(' ') + 1));
    });
  }

  [[nodiscard]] std::vector<Import> imports_in(std::string_view code) const override {
    static const Regex statement(R"( ^ import \b \s* ( \( [^()]* \) | .* ) )");
    static const Regex item(R"( (?: [\w.]+ [\ \t]+ )? " ( [^"\n]+ ) " )");
    std::vector<Import> imports;
    statement.for_each(code, [&](const Regex::Match& found) {
      item.for_each(found.group, [&](const Regex::Match& each) {
        const std::string alias(trim(each.whole.substr(0, each.whole.find('"'))));
        imports.push_back({alias.empty()  ? go_package_name(each.group)
                           : alias == "." ? ""
                                          : alias,
                           std::string(each.group)});
      });
    });
    return imports;
  }

  [[nodiscard]] std::optional<ModuleFiles> locate(const std::string& module, const Importer&) const override {
    if (module.find('.') >= module.find('/')) return go_package_in(standard_, module, true);
    if (auto vendored = vendor_.empty() ? std::nullopt : go_package_in(vendor_, module, false)) return vendored;
    // The longest path that is required.
    for (auto each = versions_.rbegin(); each != versions_.rend(); ++each) {
      const auto& [path, version] = *each;
      if (module == path || support::is_below(module, path))
        return go_package_in(cache_, as_cached(path) + '@' + as_cached(version) + module.substr(path.size()), false);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string identity() const override { return "go " + manifest_.native(); }

 private:
  fs::path manifest_;
  fs::path vendor_;
  fs::path cache_;
  fs::path standard_;
  std::map<std::string, std::string> versions_;
};
}  // namespace

std::unique_ptr<Installation> find_go(const ProjectFolder& project) { return std::make_unique<Go>(project); }
}  // namespace context_builder
