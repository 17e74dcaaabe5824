// One row for each language that has a grammar. docs/adding-a-language.md says what else a new one needs.
#include "context_builder/syntax/languages.h"

#include <algorithm>
#include <array>

#include "context_builder/syntax/queries.h"
#include "support/text/ascii.h"

extern "C" {
const TSLanguage* tree_sitter_bash();
const TSLanguage* tree_sitter_c();
const TSLanguage* tree_sitter_c_sharp();
const TSLanguage* tree_sitter_cpp();
const TSLanguage* tree_sitter_go();
const TSLanguage* tree_sitter_java();
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_php();
const TSLanguage* tree_sitter_python();
const TSLanguage* tree_sitter_ruby();
const TSLanguage* tree_sitter_rust();
const TSLanguage* tree_sitter_tsx();
const TSLanguage* tree_sitter_typescript();
}

namespace context_builder {
namespace {
constexpr auto table = std::to_array<Language>({
    {"Bash", "shell", ".sh .bash", tree_sitter_bash, queries::bash},
    {"C", "c", ".c", tree_sitter_c, queries::c},
    // The C++ grammar reads C headers as well.
    {"C++", "c", ".h .cc .cpp .cxx .hh .hpp .hxx .inl .cu .cuh", tree_sitter_cpp, queries::c, queries::cpp},
    {"C#", "c#", ".cs", tree_sitter_c_sharp, queries::c_sharp, "", ".", true},
    {"Go", "go", ".go", tree_sitter_go, queries::go, "", "", true},
    {"Java", "java", ".java", tree_sitter_java, queries::java, "", ".", true},
    {"JavaScript", "js", ".js .jsx .mjs .cjs", tree_sitter_javascript, queries::ecmascript, queries::javascript},
    {"PHP", "php", ".php", tree_sitter_php, queries::php, "", "\\", true},
    {"Python", "python", ".py .pyi", tree_sitter_python, queries::python, "", "."},
    {"Ruby", "ruby", ".rb .rake", tree_sitter_ruby, queries::ruby},
    {"Rust", "rust", ".rs", tree_sitter_rust, queries::rust, "", "::"},
    {"TSX", "js", ".tsx", tree_sitter_tsx, queries::ecmascript, queries::typescript},
    {"TypeScript", "js", ".ts .mts .cts", tree_sitter_typescript, queries::ecmascript, queries::typescript},
});

bool has_extension_among(const std::filesystem::path& file, std::string_view extensions) {
  return support::is_listed(file.extension().native(), extensions);
}
}  // namespace

std::span<const Language> languages() { return table; }

const Language* language_of(const std::filesystem::path& file) {
  const auto* row = std::ranges::find_if(
      table, [&](const Language& language) { return has_extension_among(file, language.extensions); });
  return row == table.end() ? nullptr : row;
}

bool is_prose_or_data(const std::filesystem::path& file) {
  // LICENSE, but not a script that is named in another alphabet.
  const auto is_shouted = [](char byte) { return support::is_ascii(byte) && !support::is_small_letter(byte); };
  const bool is_notice = !file.has_extension() && std::ranges::all_of(file.filename().native(), is_shouted);
  return is_notice || has_extension_among(file,
                                          ".md .mdx .markdown .rst .txt .adoc .tex .html .htm .xml .json .jsonl .yaml "
                                          ".yml .toml .ini .cfg .csv .tsv .po .ipynb .css .diff .patch");
}
}  // namespace context_builder
