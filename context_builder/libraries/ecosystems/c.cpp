// The libraries of C and C++: headers in the folders that compile_commands.json names, and in the system's.
#include <algorithm>

#include "context_builder/libraries/installation.h"
#include "context_builder/size_limits.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"
#include "support/os/paths.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view iso_headers =
    "assert.h ctype.h errno.h float.h inttypes.h limits.h locale.h math.h setjmp.h signal.h stdarg.h stdbool.h "
    "stddef.h stdint.h stdio.h stdlib.h string.h time.h wchar.h wctype.h";

bool has_part_among(const fs::path& path, std::string_view names) {
  return std::ranges::any_of(path, [&](const fs::path& part) { return support::is_listed(part.native(), names); });
}

class C final : public Installation {
 public:
  explicit C(const ProjectFolder& project)
      : commands_(project.find_above({"compile_commands.json", "build/compile_commands.json"}).value_or("")) {
    read_commands(project.root);
    if (const auto conda = project.variable("CONDA_PREFIX")) folders_.push_back(*conda / "include");
    for (const char* folder :
         {"/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include/aarch64-linux-gnu", "/usr/include"})
      folders_.emplace_back(folder);
  }

  [[nodiscard]] std::vector<Import> imports_in(std::string_view code) const override {
    static const Regex include(R"( ^ [\ \t]* \# [\ \t]* include [\ \t]* ( [<"] [^>"\n]+ ) )");
    std::vector<Import> imports;
    include.for_each(code, [&](const Regex::Match& found) { imports.push_back({"", std::string(found.group)}); });
    return imports;
  }

  // `module` keeps its opening `<` or quote.
  [[nodiscard]] std::optional<ModuleFiles> locate(const std::string& module, const Importer& from) const override {
    const fs::path header = module.substr(1);
    const bool is_standard =
        support::is_listed(header.native(), iso_headers) || (from.library != nullptr && from.library->is_standard);
    if (const fs::path beside = from.file.parent_path() / header; module.front() == '"' && is_file(beside))
      return from.library != nullptr ? std::optional(ModuleFiles{from.library->root, {beside}, is_standard})
                                     : std::nullopt;
    for (const fs::path& folder : folders_) {
      if (is_file(folder / header)) return ModuleFiles{folder, {folder / header}, is_standard};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string identity() const override { return "c " + commands_.native(); }

 private:
  // The file may have many megabytes, so its flags are picked out and it is not parsed. It comes with the repository,
  // so it can name only folders that are plainly a library's.
  void read_commands(const fs::path& root) {
    static const Regex flag(
        R"( "directory" \s* : \s* " [^"]+ | [\ "] - (?: I | isystem ) (?: \ | " , \s* " )? ( [^\s"\\]+ ) )");
    const std::string text = read_start(commands_, 8 * limits::mib).value_or("");
    fs::path directory;
    std::vector<fs::path> seen;
    flag.for_each(text, [&](const Regex::Match& found) {
      if (found.whole.starts_with("\"directory")) {
        directory = found.whole.substr(found.whole.rfind('"') + 1);
        return;
      }
      if (const fs::path named = directory / found.group; std::ranges::count(seen, named) == 0) seen.push_back(named);
    });
    for (const fs::path& named : seen) {
      std::error_code error;
      const fs::path real = fs::canonical(named, error);
      const bool is_inside = real == root || support::is_below(real.native(), root.native());
      if (has_part_among(is_inside ? real.lexically_relative(root) : real,
                         is_inside ? "_deps vcpkg_installed" : "include _deps"))
        folders_.push_back(real);
    }
  }

  fs::path commands_;
  std::vector<fs::path> folders_;
};
}  // namespace

std::unique_ptr<Installation> find_c(const ProjectFolder& project) { return std::make_unique<C>(project); }
}  // namespace context_builder
