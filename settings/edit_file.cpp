// TOML can spell a key in many ways, and toml++ writes no comments. So the usual edits are tried on the text, and the
// first that parses to exactly the wanted settings is taken.
#include "settings/edit_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "settings/toml_text.h"
#include "support/error.h"
#include "support/os/atomic_file.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"

namespace settings {
namespace {
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::optional<toml::table> parsed_if_valid(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += support::is_ascii(byte) && (byte < ' ' || byte == 0x7F) ? fmt::format("\\u{:04X}", int{byte})
                                                                      : std::string(1, byte);
  }
  return quoted + '"';
}

// One setting in one text, which has no byte order mark.
class SettingEdit {
 public:
  SettingEdit(std::string text, toml::table table, const std::string& key)
      : text_(std::move(text)),
        table_(std::move(table)),
        key_(key),
        group_(key.find('.') == std::string::npos ? "" : key.substr(0, key.find('.'))),
        name_(key.substr(key.find('.') + 1)),
        line_end_(text_.find("\r\n") == std::string::npos ? "\n" : "\r\n") {}

  [[nodiscard]] std::optional<std::string> text_with(const std::optional<std::string>& value) const {
    for (std::string& candidate : value ? ways_to_set(toml_string(*value)) : ways_to_remove()) {
      const std::optional<toml::table> table = parsed_if_valid(candidate);
      if (!table || without_setting(*table) != without_setting(table_)) continue;
      const toml::node* node = setting_in(*table);
      if ((node == nullptr ? std::string() : node->value<std::string>()) == value.value_or("")) return candidate;
    }
    return std::nullopt;
  }

 private:
  // "chat.model" in quotes is read as the same setting.
  [[nodiscard]] const toml::node* setting_in(const toml::table& table) const {
    return table.contains(key_) ? table.get(key_) : table[group_][name_].node();
  }

  [[nodiscard]] toml::table without_setting(toml::table table) const {
    if (table.erase(key_) > 0) return table;
    if (toml::table* group = table[group_].as_table()) {
      group->erase(name_);
      if (group->empty()) table.erase(group_);
    }
    return table;
  }

  [[nodiscard]] std::vector<std::string> ways_to_set(const std::string& quoted) const {
    if (const toml::node* node = setting_in(table_)) return {with_value(*node, quoted)};
    const std::string dotted = key_ + " = " + quoted;
    const std::string plain = name_ + " = " + quoted;
    if (group_.empty()) return {with_line(end_of_top_level(), dotted), with_line(0, dotted)};

    std::vector<std::string> ways;
    if (const toml::table* group = table_[group_].as_table()) {
      const std::size_t start = offset_of(group->source().begin);
      ways = {std::string(text_).insert(start + 1, " " + plain + (group->empty() ? " " : ",")),
              with_line(next_line(start), plain), with_line(end_of_top_level(), dotted)};
    }
    ways.push_back(
        with_line(text_.size(), fmt::format("{}[{}]{}{}", text_.empty() ? "" : line_end_, group_, line_end_, plain)));
    return ways;
  }

  // A comment after the value stays. Where the line holds other settings too, an empty string unsets this one.
  [[nodiscard]] std::vector<std::string> ways_to_remove() const {
    const toml::node* node = setting_in(table_);
    if (node == nullptr) return {text_};
    const std::size_t start = offset_of({node->source().begin.line, 1});
    const std::size_t end = offset_of(node->source().end);
    const std::size_t rest = std::min(text_.find_first_not_of(support::blanks, end), next_line(end));
    return {std::string(text_).erase(start, rest - start), with_value(*node, "\"\"")};
  }

  [[nodiscard]] std::string with_value(const toml::node& node, const std::string& quoted) const {
    const std::size_t start = offset_of(node.source().begin);
    return std::string(text_).replace(start, offset_of(node.source().end) - start, quoted);
  }

  [[nodiscard]] std::string with_line(std::size_t offset, const std::string& line) const {
    const bool is_mid_line = offset > 0 && text_[offset - 1] != '\n';
    return std::string(text_).insert(offset, (is_mid_line ? line_end_ : "") + line + line_end_);
  }

  // Before the first header, and before the blank lines and the comment that lead up to it.
  [[nodiscard]] std::size_t end_of_top_level() const {
    std::size_t after_setting = 0;
    bool is_after_gap = true;
    std::size_t after_text = 0;
    for (std::size_t start = 0; start < text_.size(); start = next_line(start)) {
      const std::string_view line = support::trim(std::string_view(text_).substr(start, next_line(start) - start));
      if (line.starts_with('[') && parsed_if_valid(std::string_view(text_).substr(0, start))) return after_setting;
      if (line.empty() && !is_after_gap) after_setting = after_text;
      is_after_gap = line.empty();
      if (!line.empty()) after_text = next_line(start);
      if (!line.empty() && !line.starts_with('#')) after_setting = after_text;
    }
    return text_.size();
  }

  [[nodiscard]] std::size_t next_line(std::size_t offset) const {
    const std::size_t end = text_.find('\n', offset);
    return end == std::string::npos ? text_.size() : end + 1;
  }

  // A column counts characters.
  [[nodiscard]] std::size_t offset_of(toml::source_position position) const {
    std::size_t offset = 0;
    for (; position.line > 1; --position.line) offset = next_line(offset);
    for (; position.column > 1 && offset < text_.size(); --position.column) {
      ++offset;
      while (offset < text_.size() && (text_[offset] & 0xC0) == 0x80) ++offset;
    }
    return offset;
  }

  std::string text_;
  toml::table table_;
  std::string key_;
  std::string group_;  // Empty for a key of one part.
  std::string name_;
  std::string line_end_;
};

// Unlike `weakly_canonical`, it also follows a link whose target is yet to be written.
std::filesystem::path link_target(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path)) path = path.parent_path() / std::filesystem::read_symlink(path);
  return path;
}

void replace_text(const std::filesystem::path& file, std::string_view text) {
  if (!support::may_write(file))
    throw support::Error(file.string() + " is read-only", "make it writable, or change the setting at its source");
  support::AtomicFile draft(file);
  draft.write(std::as_bytes(std::span(text)));
  draft.inherit_access() ? draft.commit() : draft.commit_in_place();
}
}  // namespace

void write_setting(const std::filesystem::path& file, const std::string& key, const std::optional<std::string>& value) {
  std::error_code unreadable;  // Then reading says so, as for a loop of links.
  const bool is_new = !std::filesystem::exists(file, unreadable) && !unreadable;
  const std::string before = is_new ? "" : read_settings_text(file);
  const std::string mark(before.starts_with(byte_order_mark) ? byte_order_mark : "");
  const std::optional<std::string> edited =
      SettingEdit(before.substr(mark.size()), parse_settings_text(before, file), key).text_with(value);
  if (!edited)
    throw support::Error(fmt::format("cannot change '{}' in {}", key, file.string()), "edit the file by hand");
  const std::string after = mark + *edited;
  if (after == before) return;
  is_new ? support::write_file_atomically(link_target(file), after) : replace_text(link_target(file), after);
}
}  // namespace settings
