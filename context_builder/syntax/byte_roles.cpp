// Walks the tree from the root, so that an inner node paints over the one that holds it.
#include "context_builder/syntax/byte_roles.h"

#include <span>

#include "context_builder/syntax/parse.h"
#include "context_builder/syntax/tree.h"
#include "context_builder/text/regex.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
using support::is_listed;

// The grammars agree on most names of nodes, so these lists serve them all.
constexpr std::string_view other_strings =
    "char_literal character_literal rune_literal heredoc_body nowdoc_body regex jsx_text system_lib_string";
constexpr std::string_view code_in_strings =
    "interpolation template_substitution command_substitution expansion simple_expansion variable_name";
constexpr std::string_view constants =
    "true false none nil null null_literal nullptr undefined boolean boolean_literal";
constexpr std::string_view decorators =
    "decorator annotation marker_annotation attribute_item attribute_list attribute_declaration";
constexpr std::string_view typing_nodes =
    "type_annotation type_parameters type_arguments type_parameter type_predicate_annotation asserts_annotation "
    "type_alias_declaration type_alias_statement interface_declaration implements_clause";
constexpr std::string_view imports =
    "import_statement import_from_statement future_import_statement import_declaration namespace_use_declaration "
    "use_declaration using_directive preproc_include";

class RolePainter {
 public:
  RolePainter(const languages::Language& language, std::string_view text)
      : is_python_(language.has(languages::Language::indented_blocks)),
        has_optional_types_(language.types != languages::Types::none),
        text_(text),
        roles_(text.size()) {}

  std::vector<ByteRole> paint_tree(TSNode root) && {
    TSTreeCursor walker = ts_tree_cursor_new(root);
    const std::unique_ptr<TSTreeCursor, Release<ts_tree_cursor_delete>> owner(&walker);
    std::vector<TSNode> above{root};
    for (bool more = ts_tree_cursor_goto_first_child(&walker); more;) {
      const TSNode node = ts_tree_cursor_current_node(&walker);
      const char* field = ts_tree_cursor_current_field_name(&walker);
      const bool has_inner_roles = paint_kind(node, above.back());
      paint_flags(node, above.back(), field != nullptr ? field : "");
      if (has_inner_roles && above.size() < most_depth && ts_tree_cursor_goto_first_child(&walker)) {
        above.push_back(node);
        continue;
      }
      while (more && !ts_tree_cursor_goto_next_sibling(&walker)) {
        more = ts_tree_cursor_goto_parent(&walker);
        if (more) above.pop_back();
      }
    }
    return std::move(roles_);
  }

 private:
  // Each level may paint every byte again. What lies deeper counts as plain code.
  static constexpr std::size_t most_depth = 500;

  std::span<ByteRole> roles_of(TSNode node) {
    return std::span(roles_).subspan(ts_node_start_byte(node), ts_node_end_byte(node) - ts_node_start_byte(node));
  }
  [[nodiscard]] std::string_view text_of(TSNode node) const {
    return text_.substr(ts_node_start_byte(node), ts_node_end_byte(node) - ts_node_start_byte(node));
  }

  // Says whether its children may have other roles.
  bool paint_kind(TSNode node, TSNode parent) {
    using enum ByteRole::Kind;
    const std::span<ByteRole> roles = roles_of(node);
    if (roles.empty()) return false;
    const std::string_view type = ts_node_type(node);
    const bool is_named = ts_node_is_named(node);
    const bool is_string =
        is_named && (type.find("string") != std::string_view::npos || is_listed(type, other_strings));
    ByteRole::Kind kind = code;
    if ((is_named && type.find("comment") != std::string_view::npos) ||
        (type == "jsx_expression" && text_of(node).starts_with("{/*") && text_of(node).ends_with("*/}"))) {
      kind = comment;
    } else if (type == "preproc_arg") {
      // The grammar takes a comment after a macro's value for part of it.
      const std::size_t start = std::min(text_of(node).find(" //"), roles.size());
      for (ByteRole& role :
           roles.subspan(text_of(node).find('"', start) == std::string_view::npos ? start : roles.size()))
        role.kind = comment;
      return false;
    } else if (is_string) {
      const bool stands_alone = is_listed(ts_node_type(parent), "expression_statement block module");
      kind = is_python_ && stands_alone && !text_of(node).starts_with('f') ? comment : string;
    } else if (roles.front().kind == string) {
      if (!is_listed(type, code_in_strings)) return true;
    } else if (is_listed(type, constants)) {
      kind = constant;
    } else if (!is_named && ts_node_child_count(node) == 0) {
      kind = keyword;
    } else {
      return true;
    }
    for (ByteRole& role : roles) role.kind = kind;
    return kind == string || kind == code;
  }

  [[nodiscard]] bool is_typing(TSNode node, TSNode parent, std::string_view field) const {
    static const Regex only_for_types(R"( \A (?: if \ (?: \w+ \. )? TYPE_CHECKING | export \ (?: type | interface ) \b
        | \w+ \ ? = \ ? (?: \w+ \. )? (?: (?: TypeVar | ParamSpec | NewType ) \( | (?: Union | Optional | Callable | Literal ) \[ )
        | \w+ : \ ? (?: \w+ \. )? TypeAlias \b | class \ \w+ \( (?: \w+ \. )? (?: TypedDict | Protocol ) \b
        | @ (?: \w+ \. )? overload \b | declare \( strict_types ) )");
    const std::string_view type = ts_node_type(node);
    const std::string_view outer = ts_node_type(parent);
    if (is_listed(type, typing_nodes) || field == "type" || field == "return_type") return true;
    if (outer == "as_expression" && ts_node_start_byte(node) > ts_node_start_byte(parent)) return true;
    if (type == "public_field_definition" && ts_node_is_null(ts_node_child_by_field_name(node, "value", 5)))
      return true;
    // `x => x` gains parentheses with its type, `x?` a question mark, and `x: int` may stand alone.
    if (!ts_node_is_named(node)) {
      return (outer == "formal_parameters" && is_listed(type, "( )")) ||
             (type == "?" && outer == "optional_parameter") ||
             (is_listed(type, ": ->") && is_listed(outer, "typed_parameter typed_default_parameter assignment")) ||
             (type == "->" && is_python_) || (type == ":" && !is_python_ && outer.find("function") != outer.npos) ||
             (type == ":" && outer == "method_declaration");
    }
    if (type == "assignment" && is_python_ && ts_node_is_null(ts_node_child_by_field_name(node, "right", 5)))
      return true;
    return (outer == "module" || outer == "program" || type == "decorated_definition") &&
           only_for_types.is_in(text_of(node));
  }

  void paint_flags(TSNode node, TSNode parent, std::string_view field) {
    const std::string_view type = ts_node_type(node);
    const bool is_decorator = is_listed(type, decorators);
    const bool is_block = is_python_ && type == "block";
    const bool typing = has_optional_types_ && is_typing(node, parent, field);
    const bool is_import = is_listed(type, imports);
    if (!is_decorator && !is_block && !typing && !is_import) return;
    for (ByteRole& role : roles_of(node)) {
      role.in_decorator |= is_decorator;
      role.is_typing |= typing;
      role.is_import |= is_import;
      role.blocks += is_block ? 1 : 0;
    }
  }

  bool is_python_;
  bool has_optional_types_;
  std::string_view text_;
  std::vector<ByteRole> roles_;
};
}  // namespace

std::optional<std::vector<ByteRole>> byte_roles(const languages::Language& language, std::string_view text) {
  Deadline deadline(4 * parse_time_limit(text.size()));
  const Tree tree = parse_tree(language, text, deadline);
  if (!tree) return std::nullopt;
  return RolePainter(language, text).paint_tree(ts_tree_root_node(tree.get()));
}
}  // namespace context_builder
