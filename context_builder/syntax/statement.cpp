#include "context_builder/syntax/statement.h"

#include <vector>

#include "context_builder/syntax/tree.h"

namespace context_builder {
namespace {
constexpr std::chrono::milliseconds time_limit{20};

// Markdown's grammar lets the end of the text close a fenced block.
bool ends_in_open_fence(TSNode node) {
  while (ts_node_type(node) != std::string_view("fenced_code_block")) {
    const std::uint32_t count = ts_node_named_child_count(node);
    if (count == 0) return false;
    node = ts_node_named_child(node, count - 1);
  }
  const std::uint32_t last = ts_node_named_child_count(node) - 1;
  return last == 0 || ts_node_type(ts_node_named_child(node, last)) != std::string_view("fenced_code_block_delimiter");
}

struct Stretch {
  std::string_view text;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] bool holds_whole(TSNode node) const {
    const std::size_t node_end = ts_node_end_byte(node);
    if (ts_node_type(node) == std::string_view("jsx_opening_element")) return false;
    return !ts_node_has_error(node) && (node_end <= end || text.find_first_not_of(" \t\n", end) >= node_end);
  }

  // Where the context is unfinished, all that the parser had in hand lies side by side in an error node. A whole
  // statement is one named node there.
  [[nodiscard]] bool is_whole_within(TSNode parent, std::vector<TSNode>& around) const {
    std::size_t parts = 0;
    const std::uint32_t children = ts_node_child_count(parent);
    for (std::uint32_t index = 0; index < children; ++index) {
      const TSNode child = ts_node_child(parent, index);
      const std::size_t start = ts_node_start_byte(child);
      if (start >= end || ts_node_end_byte(child) <= begin) continue;
      if (start < begin) {
        around.push_back(child);
      } else if (!holds_whole(child)) {
        return false;
      } else if (ts_node_is_error(parent) && !ts_node_is_extra(child) && text[start] != ',' && text[start] != ';') {
        if (!ts_node_is_named(child) || ++parts > 1) return false;
      }
    }
    return true;
  }
};
}  // namespace

std::optional<bool> is_whole(const languages::Language& language, std::string_view text, std::size_t begin,
                             std::size_t end) {
  Deadline deadline(time_limit);
  const Tree tree = parse_tree(language, text, deadline);
  if (!tree) return std::nullopt;
  if (language.has(languages::Language::fences)) return !ends_in_open_fence(ts_tree_root_node(tree.get()));
  const Stretch stretch{text, begin, end};
  for (std::vector<TSNode> around{ts_tree_root_node(tree.get())}; !around.empty();) {
    const TSNode parent = around.back();
    around.pop_back();
    if (!stretch.is_whole_within(parent, around)) return false;
  }
  return true;
}
}  // namespace context_builder
