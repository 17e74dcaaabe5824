// Parses, runs the language's query, and turns the captures into an outline.
#include "context_builder/syntax/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "context_builder/syntax/tree.h"

namespace context_builder {
namespace {
// The first three are in the order of `Kind`.
enum class Capture : std::uint8_t {
  function,
  type,
  value,
  name,
  body,
  reference,
  import,
  member,
  local,
  props,
  script,
  verb
};
constexpr std::array<std::string_view, 12> capture_names = {
    "function", "type", "value", "name", "body", "reference", "import", "member", "local", "props", "script", "_verb"};
// They stand before a definition, beside it in the tree.
constexpr std::string_view decorations = "decorator attribute_item annotation";
// They hold a definition and what stands before it.
constexpr std::string_view wrappers = "decorated_definition template_declaration export_statement";

struct Query {
  std::once_flag compiled;
  std::unique_ptr<TSQuery, Release<ts_query_delete>> patterns;
  std::vector<Capture> captures;
  std::vector<std::vector<std::string_view>> verbs;  // For each pattern, the words that its @_verb may be.
};

void compile(const languages::Language& language, Query& query) {
  const std::string text = std::string(language.grammar.query).append(language.grammar.more_query);
  std::uint32_t offset = 0;
  TSQueryError error{};
  query.patterns.reset(ts_query_new(language.grammar.load(), text.data(), text.size(), &offset, &error));
  if (!query.patterns) {
    throw std::logic_error(fmt::format("the {} query is wrong at: {}", language.name(), text.substr(offset, 60)));
  }
  for (std::uint32_t id = 0; id < ts_query_capture_count(query.patterns.get()); ++id) {
    std::uint32_t length = 0;
    const char* name = ts_query_capture_name_for_id(query.patterns.get(), id, &length);
    const std::string_view spelling(name, length);
    const auto* known = std::ranges::find(capture_names, spelling);
    if (known == capture_names.end()) {
      throw std::logic_error(fmt::format("the {} query has the unknown capture @{}", language.name(), spelling));
    }
    query.captures.push_back(static_cast<Capture>(known - capture_names.begin()));
  }
  query.verbs.resize(ts_query_pattern_count(query.patterns.get()));
  for (std::uint32_t pattern = 0; pattern < query.verbs.size(); ++pattern) {
    std::uint32_t count = 0;
    const TSQueryPredicateStep* steps = ts_query_predicates_for_pattern(query.patterns.get(), pattern, &count);
    // Between `#any-of? @_verb` and the step that ends it.
    for (std::uint32_t step = 2, length = 0; step + 1 < count; ++step) {
      const char* word = ts_query_string_value_for_id(query.patterns.get(), steps[step].value_id, &length);
      query.verbs[pattern].emplace_back(word, length);
    }
  }
}

const Query& query_of(const languages::Language& language) {
  static std::vector<Query> queries(languages::all().size());
  Query& query = queries[&language - languages::all().data()];
  std::call_once(query.compiled, compile, language, query);
  return query;
}

const languages::Language& script_language() { return languages::identify("typescript", ""); }

std::optional<TSNode> field(TSNode node, std::string_view name) {
  const TSNode child = ts_node_child_by_field_name(node, name.data(), name.size());
  return ts_node_is_null(child) ? std::nullopt : std::optional(child);
}

// Descends from a declarator or a qualified name, such as `*Shape::area() const`, to the bare name.
TSNode innermost_name(TSNode node, Kind& kind) {
  while (true) {
    const std::string_view type = ts_node_type(node);
    if (type == "function_declarator" && kind == Kind::value) kind = Kind::function;
    std::optional<TSNode> inner = field(node, "declarator");
    if (!inner) inner = field(node, "name");
    if (!inner && type.ends_with("_declarator") && ts_node_named_child_count(node) > 0) {
      inner = ts_node_named_child(node, 0);
    }
    if (!inner) return node;
    node = *inner;
  }
}

// Finding a node's parent or sibling walks down from the root, so the line above is looked at first.
std::uint32_t decorated_start(TSNode node, const Lines& lines) {
  const std::uint32_t line = lines.line_at(ts_node_start_byte(node));
  const std::string_view above = line > 0 ? trim(lines[line - 1]) : "";
  if (above.empty() || (above.find_first_of("@#") != 0 && above.find_last_of(")]>") != above.size() - 1 &&
                        !above.starts_with("template")))
    return ts_node_start_byte(node);
  if (const TSNode parent = ts_node_parent(node); support::is_listed(ts_node_type(parent), wrappers)) node = parent;
  for (TSNode before = ts_node_prev_named_sibling(node);
       !ts_node_is_null(before) && support::is_listed(ts_node_type(before), decorations);
       before = ts_node_prev_named_sibling(before))
    node = before;
  return ts_node_start_byte(node);
}

class OutlineBuilder {
 public:
  OutlineBuilder(const languages::Language& language, std::string_view text, const Lines& lines)
      : language_(language), text_(text), lines_(lines) {}

  // False once the deadline has passed.
  bool read(const languages::Language& language, Deadline& deadline, const TSRange* range = nullptr) {
    constexpr std::uint32_t deepest_match = 100;
    const Query& query = query_of(language);
    const Tree tree = parse_tree(language, text_, deadline, range);
    if (!tree) return false;
    const std::unique_ptr<TSQueryCursor, Release<ts_query_cursor_delete>> cursor(ts_query_cursor_new());
    ts_query_cursor_set_max_start_depth(cursor.get(), deepest_match);
    const TSQueryCursorOptions options{.payload = &deadline, .progress_callback = Deadline::check<TSQueryCursorState>};
    ts_query_cursor_exec_with_options(cursor.get(), query.patterns.get(), ts_tree_root_node(tree.get()), &options);
    for (TSQueryMatch match; !deadline.passed() && ts_query_cursor_next_match(cursor.get(), &match);) add(match, query);
    for (const TSRange& script : std::exchange(scripts_, {})) read(script_language(), deadline, &script);
    return !deadline.passed();
  }

  // Nests the definitions, and drops those inside a function or a value.
  Outline finish() && {
    const auto order = [](const Found& found) {
      return std::tuple(found.start, ~found.end, found.definition ? found.definition->name.spelling.data() : nullptr,
                        found.definition ? found.definition->kind : Kind::value);
    };
    std::ranges::sort(found_, {}, order);
    struct Open {
      const Found* found;
      std::optional<std::uint32_t> type;  // the index of the definition, if it may have members
    };
    std::vector<Open> open;
    const char* last_name = nullptr;
    for (Found& found : found_) {
      if (found.definition && found.definition->name.spelling.data() == last_name) continue;
      // `int a, b;` is one node with two names, and the second is not inside the first.
      while (!open.empty() && (open.back().found->end <= found.start || found.is_beside(*open.back().found))) {
        open.pop_back();
      }
      if (!open.empty() && !open.back().type) continue;
      std::optional<std::uint32_t> type;
      if (found.definition) {
        last_name = found.definition->name.spelling.data();
        if (!open.empty()) found.definition->parent = open.back().type;
        if (found.definition->kind == Kind::type) type = outline_.definitions.size();
        outline_.definitions.push_back(*found.definition);
      }
      open.push_back({&found, type});
    }
    outline_.references.shrink_to_fit();
    return std::move(outline_);
  }

 private:
  struct Found {
    std::uint32_t start;
    std::uint32_t end;
    std::optional<Definition> definition;  // none for a function with no name

    [[nodiscard]] bool is_beside(const Found& other) const { return start == other.start && end == other.end; }
  };

  void add(const TSQueryMatch& match, const Query& query) {
    std::array<std::optional<TSNode>, capture_names.size()> nodes;
    for (const TSQueryCapture& capture : std::span(match.captures, match.capture_count)) {
      nodes[static_cast<std::size_t>(query.captures[capture.index])] = capture.node;
    }
    const auto node = [&](Capture capture) { return nodes[static_cast<std::size_t>(capture)]; };
    const std::vector<std::string_view>& verbs = query.verbs[match.pattern_index];
    if (!verbs.empty() && std::ranges::count(verbs, text_of(*node(Capture::verb))) == 0) return;
    if (const auto script = node(Capture::script)) {
      scripts_.push_back({ts_node_start_point(*script), ts_node_end_point(*script), ts_node_start_byte(*script),
                          ts_node_end_byte(*script)});
    }
    if (const auto props = node(Capture::props); props && language_.has(languages::Language::markup))
      outline_.props.push_back({ts_node_start_point(*props).row, lines_.line_at(ts_node_end_byte(*props) - 1)});
    for (const Kind kind : {Kind::function, Kind::type, Kind::value}) {
      if (const auto whole = node(static_cast<Capture>(kind))) {
        add_definition(kind, *whole, *node(Capture::name), node(Capture::body));
      }
    }
    if (const auto local = node(Capture::local)) {
      found_.push_back({ts_node_start_byte(*local), ts_node_end_byte(*local), std::nullopt});
    }
    if (const auto reference = node(Capture::reference)) outline_.references.push_back(name_of(*reference));
    if (const auto module = node(Capture::import)) add_import(*module, node(Capture::member));
  }

  [[nodiscard]] std::string_view text_of(TSNode node) const {
    return text_.substr(ts_node_start_byte(node), ts_node_end_byte(node) - ts_node_start_byte(node));
  }

  [[nodiscard]] Name name_of(TSNode node) const {
    return {text_of(node), word_of(text_of(node)), std::min(ts_node_start_point(node).row, lines_.count() - 1)};
  }

  // The line of the last thing before the body that is neither blank nor a comment.
  [[nodiscard]] std::uint32_t line_before(TSNode body, std::uint32_t name_line) const {
    std::uint32_t line = lines_.line_at(ts_node_start_byte(body));
    if (lines_.start_of(line) + indentation(lines_[line]).size() < ts_node_start_byte(body)) return line;
    while (line > name_line) {
      const std::string_view code = trim(lines_[--line]);
      if (!code.empty() && !code.starts_with('#') && !code.starts_with("//")) break;
    }
    return line;
  }

  void add_definition(Kind kind, TSNode whole, TSNode name_node, std::optional<TSNode> body) {
    const Name name = name_of(innermost_name(name_node, kind));
    if (name.spelling.empty()) return;
    if (!body) body = field(whole, "body");
    // In some grammars the body follows the definition's node.
    const std::uint32_t end = std::max(ts_node_end_byte(whole), body ? ts_node_end_byte(*body) : 0);
    const LineRange lines{lines_.line_at(decorated_start(whole, lines_)), lines_.line_at(end - 1)};
    // What has no body is all signature, unless it is a long table or macro.
    const std::uint32_t longest = kind == Kind::function ? 24 : kind == Kind::type ? 32 : 3;
    LineRange signature{lines.first, lines.last - name.line < longest ? lines.last : name.line};
    // A type whose members are definitions of their own.
    if (kind == Kind::type && lines.last - name.line >= 8 && trim(lines_[name.line]).ends_with('{'))
      signature.last = name.line;
    if (body) signature.last = std::max(line_before(*body, name.line), name.line);
    found_.push_back({ts_node_start_byte(whole), end,
                      Definition{.name = name, .kind = kind, .signature = signature, .whole = lines}});
  }

  void add_import(TSNode module_node, std::optional<TSNode> member) {
    std::string_view module = text_of(module_node);
    if (module.starts_with("import ")) module.remove_prefix(7);  // Scala's grammar has no node for the path.
    constexpr std::string_view quotes = "\"'`<>()";
    module.remove_prefix(std::min(module.find_first_not_of(quotes), module.size()));
    std::string import(module.substr(0, module.find_last_not_of(quotes) + 1));
    if (member) import.append(import.ends_with('.') ? "" : language_.modules.separator).append(text_of(*member));
    outline_.imports.push_back(std::move(import));
  }

  const languages::Language& language_;
  std::string_view text_;
  const Lines& lines_;
  std::vector<Found> found_;
  std::vector<TSRange> scripts_;
  Outline outline_;
};
}  // namespace

std::chrono::microseconds parse_time_limit(std::size_t bytes) {
  return std::chrono::milliseconds(100) + std::chrono::microseconds(2 * bytes);
}

std::optional<Outline> parse_outline(const languages::Language& language, std::string_view text, const Lines& lines,
                                     std::chrono::microseconds limit) {
  // Compiling a query is no part of the time that the text takes.
  static_cast<void>(query_of(language.has(languages::Language::markup) ? script_language() : language));
  Deadline deadline(limit);
  OutlineBuilder builder(language, text, lines);
  if (!builder.read(language, deadline)) return std::nullopt;
  return std::move(builder).finish();
}
}  // namespace context_builder
