// How each language writes a comment.
#include "completion/prompt/comments.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>

namespace completion {
namespace {
struct Style {
  std::string_view open;
  std::string_view close;
  std::string_view users;  // LSP names and extensions, each between spaces.
};

// Any other language gets `#`.
constexpr std::array styles{
    Style{
        "// ", "",
        " c cpp csharp cuda-cpp dart go groovy java javascript javascriptreact json jsonc kotlin objective-c php rust "
        "scala swift typescript typescriptreact zig .c .cc .cjs .cpp .cs .cts .cu .cuh .cxx .dart .go .groovy .h .hh "
        ".hpp .hxx .inl .java .js .json .jsx .kt .kts .m .mjs .mm .mts .php .proto .rs .scala .swift .ts .tsx .zig "},
    Style{"-- ", "", " elm haskell lua sql .elm .hs .lua .sql "},
    Style{";; ", "", " clojure lisp scheme .clj .el .lisp .scm "},
    Style{"% ", "", " erlang latex tex .erl .tex "},
    Style{"/* ", " */", " css less scss .css .less .scss "},
    Style{"(* ", " *)", " ocaml .ml .mli "},
    Style{"<!-- ", " -->", " html markdown svelte vue xml .htm .html .md .svelte .vue .xml "},
};
}  // namespace

std::string comment_line(std::string_view text, std::string_view file_name, std::string_view language) {
  for (const std::string& key : {std::string(language), std::filesystem::path(file_name).extension().string()}) {
    for (const Style& style : styles) {
      if (style.users.find(' ' + key + ' ') != std::string_view::npos) {
        return fmt::format("{}{}{}\n", style.open, text, style.close);
      }
    }
  }
  return fmt::format("# {}\n", text);
}
}  // namespace completion
