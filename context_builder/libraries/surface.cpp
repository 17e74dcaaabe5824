// Boils a file's outline down to one line for each definition.
#include "context_builder/libraries/surface.h"

#include <algorithm>
#include <map>
#include <utility>

#include "context_builder/syntax/parse.h"
#include "context_builder/text/regex.h"
#include "languages/lexer.h"

namespace context_builder {
namespace {
using languages::Ecosystem;
using languages::Language;

constexpr std::size_t longest_signature = 480;
constexpr std::size_t longest_summary = 100;

std::string cut_to(std::string text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  const std::size_t space = text.rfind(' ', bytes);
  text.resize(space != std::string::npos && space > 0 ? space : support::character_start(text, bytes));
  return text + " ...";
}

std::string on_one_line(std::string_view code) {
  std::string line;
  bool had_blank = false;
  for (const char letter : trim(code)) {
    const bool is_blank_letter = languages::is_one_of(letter, support::blanks);
    const bool follows_blank = std::exchange(had_blank, is_blank_letter);
    if (is_blank_letter) continue;
    if (follows_blank && languages::is_one_of(letter, ")]") && line.ends_with(',')) line.pop_back();
    if (follows_blank && !languages::is_one_of(letter, ")],;") && !languages::is_one_of(line.back(), "([")) line += ' ';
    line += letter;
  }
  return line;
}

// The macros of system headers and of exported functions derail the grammar, and tell a caller nothing.
void blank_macros(std::string& text) {
  static const Regex macro(R"( ^ [\ \t]* \# .* (*SKIP) (*FAIL)
      | \b (?: __ (?: attr\w* | nonnull | fortified\w* ) \s* ( \( (?: [^()]++ | (?1) )* \) )? | __ [A-Z_]+ \b (?! \s* \( )
            | __wur | __restrict\w* | __extension__ | [A-Z0-9_]* (?: API | EXPORT | EXTERN | PUBLIC ) \b (?! \s* [(=,] ) ) )");
  macro.for_each(text, [&](const Regex::Match& found) {
    const auto start = text.begin() + (found.whole.data() - text.data());
    std::replace_if(start, start + std::ssize(found.whole), [](char letter) { return letter != '\n'; }, ' ');
  });
}

class SymbolReader {
 public:
  SymbolReader(const Language& language, std::string_view text, const Lines& lines)
      : ecosystem_(language.modules.ecosystem), lines_(lines), code_(blanked(language, text)), code_lines_(code_) {}

  [[nodiscard]] Symbol read(const Definition& definition, const Definition* holder) const {
    // The return type of a C function may stand on a line of its own.
    std::uint32_t first = definition.name.line;
    if (ecosystem_ == Ecosystem::c) first = definition.signature.first;
    std::string head = on_one_line(code_lines_[LineRange{first, std::max(first, definition.signature.last)}]);
    for (const std::string_view prefix : {"export ", "declare ", "extern "}) {
      if (head.starts_with(prefix)) head.erase(0, prefix.size());
    }
    if (ecosystem_ == Ecosystem::python && head.ends_with(": ...")) head.resize(head.size() - 4);
    if (head.ends_with('{') || head.ends_with(':')) head = support::trim_end(head.substr(0, head.size() - 1));

    Symbol symbol{.name = std::string(definition.name.spelling),
                  .owner = std::string(holder != nullptr ? holder->name.spelling : receiver_type(head)),
                  .kind = definition.kind,
                  .summary = cut_to(std::string(summary_of(definition)), longest_summary),
                  .types = types_in(definition, head)};
    symbol.is_public = is_public(symbol, head, holder);
    symbol.signature = decorators_of({definition.signature.first, first}) + cut_to(std::move(head), longest_signature);
    return symbol;
  }

  // What a Python constructor, the last of `symbols`, assigns to `self`.
  void add_attributes(const Definition& constructor, std::vector<Symbol>& symbols) const {
    static const Regex attribute(
        R"( ^ \s+ self \. ( [a-z] \w* ) (?: : [^=\n]+ | \ = (?: \ [A-Z] [\w.]* (?= \( ) )? ) )");
    const std::string owner = symbols.back().owner;
    attribute.for_each(code_lines_[constructor.whole], [&](const Regex::Match& found) {
      const std::string_view type =
          trim(std::string_view(found.group.end(), found.whole.end()).substr(found.group.end()[0] == ':' ? 1 : 2));
      const std::string name(found.group);
      symbols.push_back({name, owner, Kind::value, true, type.empty() ? name + " = ..." : (name + ": ").append(type),
                         "", std::string(type)});
    });
  }

 private:
  // Strings of several lines are documentation too, as in `Annotated[int, Doc("""…""")]`.
  static std::string blanked(const Language& language, std::string_view text) {
    const std::string mask = languages::code_mask(language, text);
    std::string code(text);
    for (std::size_t start = 0, end = 0; start < mask.size(); start = end) {
      end = std::min(mask.find_first_not_of(mask[start], start), mask.size());
      const bool is_long = mask[start] == languages::string_body && support::line_end(text, start) < end;
      if (!is_long && mask[start] != languages::comment_body && mask[start] != languages::comment_end) continue;
      std::replace_if(code.data() + start, code.data() + end, [](char letter) { return letter != '\n'; }, ' ');
    }
    return code;
  }

  [[nodiscard]] std::string_view receiver_type(std::string_view head) const {
    static const Regex receiver(R"( \A func \ \( (?: \w+ \ )? \*? ( \w+ ) )");
    const auto found = ecosystem_ == Ecosystem::go ? receiver.find(head) : std::nullopt;
    return found ? found->group : "";
  }

  [[nodiscard]] std::string decorators_of(LineRange lines) const {
    static const Regex matters(
        R"( \b (?: \w* property | staticmethod | classmethod | \w* contextmanager | dataclass | derive ) \b )");
    std::string text;
    for (std::uint32_t line = lines.first; line < lines.last; ++line) {
      if (matters.is_in(code_lines_[line])) (text += trim(code_lines_[line])) += '\n';
    }
    return text;
  }

  [[nodiscard]] std::string_view summary_of(const Definition& definition) const {
    static const Regex docstring(R"( \A \s* r? (?: "{3} | '{3} ) \s* ( [^\n]*? ) (?: "{3} | '{3} | $ ) )");
    static const Regex comment(R"( \A [\s/*!]* ( [^\s/*!@] [^\n]*? ) \s* (?: \*/ | $ ) )");
    const LineRange signature = definition.signature;
    std::optional<Regex::Match> found;
    if (ecosystem_ == Ecosystem::python) {
      if (signature.last < definition.whole.last)
        found = docstring.find(lines_[LineRange{signature.last + 1, definition.whole.last}]);
    } else {
      std::uint32_t first = signature.first;
      while (first > 0 && is_blank(code_lines_[first - 1]) && !is_blank(lines_[first - 1])) --first;
      if (first < signature.first) found = comment.find(lines_[LineRange{first, signature.first - 1}]);
    }
    return found ? found->group.substr(0, std::min(found->group.find(". "), found->group.size()) + 1) : "";
  }

  [[nodiscard]] std::string types_in(const Definition& definition, std::string_view head) const {
    const std::string_view name = definition.name.spelling;
    std::size_t at = head.find(name, receiver_type(head).empty() ? 0 : head.find(')'));
    if (at == std::string_view::npos) return {};
    if (ecosystem_ == Ecosystem::c && definition.kind != Kind::type) return std::string(head.substr(0, at));
    at += name.size();
    // Past type parameters, and the parameters of a function.
    const auto skip = [&](char opener, char closer) {
      if (!head.substr(at).starts_with(opener)) return;
      for (int depth = 0; at < head.size();) {
        depth += head[at] == opener ? 1 : head[at] == closer && head[at - 1] != '=' && head[at - 1] != '-' ? -1 : 0;
        if (++at; depth == 0) return;
      }
    };
    skip('<', '>');
    skip('[', ']');
    if (definition.kind == Kind::function) skip('(', ')');
    std::string types(head.substr(at, std::min(head.find('{', at) - at, longest_signature)));
    types.resize(std::min(types.find("metaclass="), types.size()));
    if (const std::size_t arrow = types.rfind("=>"); arrow != std::string::npos) types.erase(0, arrow);
    // A Go struct has the members of what it embeds, and an interface that can be called leads to what it returns.
    static const Regex embedded(R"( ^ \t \*? ( [\w.]+ ) \ * $ )");
    static const Regex called(R"( ^ [\ \t]+ (?: < .* > )? \( .* \) : \ ( [\w.]+ ) )");
    if (definition.kind == Kind::type && (ecosystem_ == Ecosystem::go || ecosystem_ == Ecosystem::node)) {
      (ecosystem_ == Ecosystem::go ? embedded : called)
          .for_each(code_lines_[definition.whole], [&](const Regex::Match& found) { (types += ' ') += found.group; });
    }
    return types;
  }

  [[nodiscard]] bool is_public(const Symbol& symbol, std::string_view head, const Definition* holder) const {
    if (ecosystem_ == Ecosystem::go) return is_capital(symbol.name.front());
    if (ecosystem_ == Ecosystem::rust) {
      static const Regex opens_all(R"( \b (?: trait | enum | for ) \b )");
      return head.starts_with("pub ") || head.starts_with("macro_rules") ||
             (holder != nullptr && opens_all.is_in(code_lines_[holder->name.line]));
    }
    return !languages::is_one_of(symbol.name.front(), "_#[") && !head.starts_with("private ") &&
           !head.starts_with("protected ");
  }

  Ecosystem ecosystem_;
  const Lines& lines_;
  std::string code_;
  Lines code_lines_;
};

// With `export { _enum as enum }`, the signature must show the name that a caller writes. A bundler's names of a letter
// or two are only for its own files, and a type's members go by its old name.
void apply_renames(Surface& surface) {
  std::map<std::string, std::vector<Symbol>> renamed;
  for (const Import& import : surface.imports) {
    if (import.module.empty() && import.name.size() > 2 && import.name != "default") renamed[import.members.front()];
  }
  for (const Symbol& symbol : surface.symbols) {
    if (renamed.contains(symbol.name) && symbol.owner.empty() && symbol.kind != Kind::type)
      renamed[symbol.name].push_back(symbol);
  }
  std::erase_if(surface.imports, [&](const Import& import) {
    if (!import.module.empty() || import.name == "default" || !renamed.contains(import.members.front())) return false;
    for (Symbol symbol : renamed[import.members.front()]) {
      if (const std::size_t at = symbol.signature.find(' ' + symbol.name); at != std::string::npos)
        symbol.signature.replace(at + 1, symbol.name.size(), import.name);
      symbol.name = import.name;
      symbol.is_public = true;
      surface.symbols.push_back(std::move(symbol));
    }
    return !renamed[import.members.front()].empty();
  });
}

auto key_of(const Symbol& symbol) { return std::pair<std::string_view, std::string_view>(symbol.owner, symbol.name); }
}  // namespace

std::span<const Symbol> Surface::find(std::string_view owner, std::optional<std::string_view> name) const {
  if (name) return std::ranges::equal_range(symbols, std::pair(owner, *name), {}, key_of);
  return std::ranges::equal_range(symbols, owner, {}, [](const Symbol& each) { return std::string_view(each.owner); });
}

std::string without_comments(const Language& language, std::string_view text) {
  const bool keeps_strings =
      language.modules.ecosystem != Ecosystem::python && language.modules.ecosystem != Ecosystem::rust;
  std::string code = languages::code_mask(language, text);
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (languages::is_code(code[at])) continue;
    code[at] = text[at] == '\n' || (keeps_strings && code[at] < languages::comment_body) ? text[at] : ' ';
  }
  return code;
}

bool read_symbols(Surface& surface, std::string text) {
  const Language& language = *surface.language;
  if (language.has(Language::preprocessor)) blank_macros(text);
  const Lines lines(text);
  const std::optional<Outline> outline = parse_outline(language, text, lines, parse_time_limit(text.size()));
  if (!outline) return false;
  const SymbolReader reader(language, text, lines);
  std::vector<Symbol>& symbols = surface.symbols;
  for (const Definition& definition : outline->definitions) {
    Symbol symbol = reader.read(definition, definition.parent ? &outline->definitions[*definition.parent] : nullptr);
    if (definition.kind != Kind::type || !symbol.signature.starts_with("impl")) symbols.push_back(std::move(symbol));
    if (definition.parent && definition.name.spelling == "__init__") reader.add_attributes(definition, symbols);
  }
  apply_renames(surface);
  std::ranges::stable_sort(symbols, {}, key_of);
  symbols.shrink_to_fit();
  return true;
}
}  // namespace context_builder
