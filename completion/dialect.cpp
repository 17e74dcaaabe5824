// One row for each language.
#include "completion/dialect.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/text/ascii.h"

namespace completion {
namespace {
using enum Dialect::Trait;

constexpr Dialect like_c(std::string_view names, std::string_view extensions, unsigned traits) {
  return {names, extensions, "//", "/*", "*/", traits};
}

constexpr Dialect plain_text{"plaintext text", ".txt", "", "", "", prose | loose_brackets};
constexpr Dialect unknown{"", "", "#", "", "", spaced_comments | keyword_blocks | loose_brackets};

constexpr std::array table{
    like_c("c", ".c", char_literals),
    like_c("cpp cuda-cpp cuda", ".cpp .cc .cxx .h .hh .hpp .hxx .inl .cu .cuh", char_literals | raw_strings),
    like_c("csharp cs", ".cs", char_literals | triple_quotes | raw_strings),
    like_c("dart", ".dart", triple_quotes),
    like_c("go", ".go", char_literals | raw_backticks),
    like_c("groovy", ".groovy .gradle", triple_quotes),
    like_c("java", ".java", char_literals | triple_quotes),
    like_c("javascript", ".js .mjs .cjs", templates | regexes),
    like_c("javascriptreact", ".jsx", templates | regexes),
    like_c("json jsonc", ".json .jsonc", 0),
    like_c("kotlin", ".kt .kts", char_literals | triple_quotes),
    like_c("objective-c objective-cpp objc objcpp", ".m .mm", char_literals),
    like_c("php", ".php", spanning_quotes | heredocs | hash_comments),
    like_c("proto", ".proto", 0),
    like_c("rust", ".rs", char_literals | spanning_quotes | raw_strings),
    like_c("scala", ".scala", char_literals | triple_quotes),
    like_c("scss less", ".scss .less", spaced_comments),
    like_c("swift", ".swift", triple_quotes),
    like_c("typescript", ".ts .mts .cts", templates | regexes),
    like_c("typescriptreact", ".tsx", templates | regexes),
    like_c("zig", ".zig", char_literals),
    Dialect{"python", ".py .pyi", "#", "", "", triple_quotes | indented_blocks},
    Dialect{"ruby", ".rb .rake", "#", "=begin", "=end", regexes | heredocs | keyword_blocks},
    Dialect{"shellscript sh bash zsh", ".sh .bash .zsh", "#", "", "",
            spanning_quotes | heredocs | spaced_comments | keyword_blocks | loose_brackets},
    Dialect{"elixir", ".ex .exs", "#", "", "", triple_quotes | keyword_blocks},
    Dialect{"julia", ".jl", "#", "#=", "=#", char_literals | triple_quotes | keyword_blocks},
    Dialect{"toml", ".toml", "#", "", "", triple_quotes},
    Dialect{"yaml", ".yaml .yml", "#", "", "", spaced_comments | loose_brackets},
    Dialect{"lua", ".lua", "--", "--[[", "]]", keyword_blocks},
    Dialect{"sql", ".sql", "--", "/*", "*/", keyword_blocks},
    Dialect{"haskell", ".hs", "--", "{-", "-}", char_literals},
    Dialect{"elm", ".elm", "--", "{-", "-}", char_literals | triple_quotes},
    Dialect{"clojure", ".clj", ";", "", "", char_literals},
    Dialect{"lisp scheme", ".lisp .el .scm", ";", "#|", "|#", char_literals},
    Dialect{"erlang", ".erl", "%", "", "", keyword_blocks},
    Dialect{"ocaml", ".ml .mli", "", "(*", "*)", char_literals | keyword_blocks},
    Dialect{"css", ".css", "", "/*", "*/", 0},
    Dialect{"html", ".html .htm", "", "<!--", "-->", loose_brackets},
    Dialect{"xml", ".xml", "", "<!--", "-->", loose_brackets},
    Dialect{"svelte", ".svelte", "//", "<!--", "-->", templates | spaced_comments | loose_brackets},
    Dialect{"vue", ".vue", "//", "<!--", "-->", templates | spaced_comments | loose_brackets},
    Dialect{"latex tex", ".tex", "%", "", "", prose | loose_brackets},
    Dialect{"markdown", ".md .markdown .mdx", "", "<!--", "-->", prose | loose_brackets},
    Dialect{"restructuredtext rst", ".rst", "", "", "", prose | loose_brackets},
    Dialect{"git-commit gitcommit", "", "#", "", "", prose | spaced_comments | loose_brackets},
};
}  // namespace

bool Dialect::is_named(std::string_view name) const { return support::is_listed(name, names); }

const Dialect& dialect_of(std::string_view language, const std::filesystem::path& file) {
  const std::string extension = file.extension().string();
  const auto* row = std::ranges::find_if(table, [&](const Dialect& each) { return each.is_named(language); });
  if (row == table.end()) {
    row = std::ranges::find_if(table,
                               [&](const Dialect& each) { return support::is_listed(extension, each.extensions); });
  }
  if (row != table.end()) return *row;
  // Editors call "plaintext" whatever they do not know, so it comes last.
  return plain_text.is_named(language) || support::is_listed(extension, plain_text.extensions) ? plain_text : unknown;
}
}  // namespace completion
