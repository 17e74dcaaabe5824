// Collects the parser's error nodes, and the faults of indentation that Python's grammar lets pass.
#include "context_builder/syntax/errors.h"

#include "context_builder/syntax/parse.h"
#include "context_builder/syntax/tree.h"
#include "context_builder/text/regex.h"

namespace context_builder {
namespace {
using TreeCursor = std::unique_ptr<TSTreeCursor, Release<ts_tree_cursor_delete>>;

LineRange lines_of(TSNode node) { return {ts_node_start_point(node).row, ts_node_end_point(node).row}; }

void append_children(std::vector<TSNode>& nodes, TSNode parent) {
  TSTreeCursor walker = ts_tree_cursor_new(parent);
  const TreeCursor owner(&walker);
  for (bool more = ts_tree_cursor_goto_first_child(&walker); more; more = ts_tree_cursor_goto_next_sibling(&walker))
    nodes.push_back(ts_tree_cursor_current_node(&walker));
}

// A block has a statement, and its statements line up.
void check_indentation(std::vector<LineRange>& errors, TSNode parent, std::span<const TSNode> children) {
  const std::string_view type = ts_node_type(parent);
  if (type != "module" && type != "block") return;
  std::optional<std::uint32_t> column;
  if (type == "module") column = 0;
  std::optional<std::uint32_t> last_row;
  for (const TSNode child : children) {
    if (!ts_node_is_named(child) || ts_node_is_extra(child)) continue;
    const TSPoint start = ts_node_start_point(child);
    if (!column) column = start.column;
    if (start.row != last_row && start.column != column) errors.push_back({start.row, start.row});
    last_row = ts_node_end_point(child).row;
  }
  if (!column) errors.push_back(lines_of(parent));
}
}  // namespace

std::optional<std::vector<LineRange>> syntax_errors(const languages::Language& language, std::string_view text) {
  // Nobody is typing against this clock, and an unchecked text is worse than a wait.
  Deadline deadline(4 * parse_time_limit(text.size()));
  const Tree tree = parse_tree(language, text, deadline);
  if (!tree) return std::nullopt;

  const bool is_indented = language.has(languages::Language::indented_blocks);
  std::vector<LineRange> errors;
  for (std::vector<TSNode> open{ts_tree_root_node(tree.get())}; !open.empty();) {
    const TSNode node = open.back();
    open.pop_back();
    const std::size_t first_child = open.size();
    if (!ts_node_is_error(node) && (is_indented || ts_node_has_error(node))) append_children(open, node);
    const std::span<const TSNode> children = std::span(open).subspan(first_child);
    // A missing token that the grammar hides shows only as an error in its parent.
    if (ts_node_has_error(node) && std::ranges::none_of(children, ts_node_has_error)) {
      errors.push_back(lines_of(node));
    } else if (is_indented) {
      check_indentation(errors, node, children);
    }
  }
  std::ranges::sort(errors, {}, &LineRange::first);
  return errors;
}

bool may_be_misread(const languages::Language& language, std::string_view lines) {
  return !language.grammar.gaps.empty() && Regex(language.grammar.gaps).is_in(lines);
}
}  // namespace context_builder
