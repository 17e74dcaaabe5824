#include "context_builder/syntax/data_formats.h"

#include <fmt/core.h>
#include <toml++/toml.h>
#include <yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
using Complaint = std::optional<std::string>;

// toml++ recurses over the parts of a key, and libyaml slows down with the square of the depth.
constexpr std::size_t most_data_depth = 1000;

// The keys of the maps that are open. A key that comes twice hides its first value.
class OpenMaps {
 public:
  void open() { keys_.emplace_back(); }
  void close() { keys_.pop_back(); }
  void add(const std::string& key) {
    if (!keys_.back().insert(key).second) repeated.insert(key);
  }

  std::set<std::string> repeated;

 private:
  std::vector<std::set<std::string>> keys_;
};

Complaint json_error(std::string_view text, OpenMaps& maps) {
  using Event = nlohmann::json::parse_event_t;
  try {
    const nlohmann::json parsed =
        nlohmann::json::parse(text, [&](int /*depth*/, Event event, const nlohmann::json& value) {
          if (event == Event::object_start) maps.open();
          if (event == Event::object_end) maps.close();
          if (event == Event::key) maps.add(value);
          return true;
        });
    return std::nullopt;
  } catch (const nlohmann::json::parse_error& error) {
    return fmt::format("JSON at line {}", Lines(text).line_at(error.byte - 1) + 1);
  } catch (const nlohmann::json::out_of_range&) {
    return "JSON, as a number is too large";
  }
}

Complaint commented_json_error(std::string_view text, OpenMaps& maps) {
  static const Regex string_or_extra(R"( " (?: [^"\\]++ | \\. )*+ " | (?<comment> //.* | /\* (?s: .*? ) \*/ )
                                       | , (?= (?: \s++ | (?&comment) )*+ []}] ) )");
  std::string plain(text);
  string_or_extra.for_each(text, [&](const Regex::Match& match) {
    const auto start = plain.begin() + (match.whole.data() - text.data());
    if (*start != '"')
      std::replace_if(start, start + std::ssize(match.whole), [](char byte) { return byte != '\n'; }, ' ');
  });
  return json_error(plain, maps);
}

Complaint toml_error(std::string_view text, OpenMaps& /*maps*/) {
  for (const std::string_view line : support::split(text, '\n')) {
    if (std::cmp_greater(std::ranges::count(line, '.'), most_data_depth)) return "TOML, as a line has too many dots";
  }
  try {
    const toml::table table = toml::parse(text);
    return std::nullopt;
  } catch (const toml::parse_error& error) {
    return fmt::format("TOML at line {} ({})", error.source().begin.line, error.description());
  }
}

Complaint yaml_error(std::string_view text, OpenMaps& maps) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
                               text.size());
  std::set<std::string> anchors;
  std::vector<std::optional<bool>> key_is_due{std::nullopt};  // For each open node. Nothing unless it is a map.
  for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      return fmt::format("YAML at line {} ({})", parser.problem_mark.line + 1, parser.problem ? parser.problem : "?");
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event, yaml_event_delete);
    if (std::cmp_greater(parser.flow_level, most_data_depth)) return "YAML, as it is nested too deeply";
    type = event.type;
    if (type == YAML_MAPPING_END_EVENT) maps.close();
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) {
      key_is_due.pop_back();
    } else if (std::optional<bool>& is_key = key_is_due.back();
               is_key && std::exchange(*is_key, !*is_key) && type == YAML_SCALAR_EVENT) {
      const std::string key = reinterpret_cast<const char*>(event.data.scalar.value);
      if (key != "<<") maps.add(key);
    }
    if (type == YAML_MAPPING_START_EVENT) maps.open();
    if (type == YAML_MAPPING_START_EVENT) key_is_due.emplace_back(true);
    if (type == YAML_SEQUENCE_START_EVENT) key_is_due.emplace_back();
    const yaml_char_t* anchor = type == YAML_ALIAS_EVENT            ? event.data.alias.anchor
                                : type == YAML_SCALAR_EVENT         ? event.data.scalar.anchor
                                : type == YAML_SEQUENCE_START_EVENT ? event.data.sequence_start.anchor
                                : type == YAML_MAPPING_START_EVENT  ? event.data.mapping_start.anchor
                                                                    : nullptr;
    if (anchor != nullptr && anchors.insert(reinterpret_cast<const char*>(anchor)).second && type == YAML_ALIAS_EVENT)
      return fmt::format("YAML at line {} (an alias has no anchor)", event.start_mark.line + 1);
  }
  return std::nullopt;
}
}  // namespace

std::optional<std::string> new_data_error(const std::filesystem::path& file, std::string_view before,
                                          std::string_view after) {
  static const Regex allows_comments(R"( \.jsonc $ | / [jt]sconfig [^/]* $ | / \. (?: vscode | devcontainer ) / )");
  const std::string extension = support::lower_case(file.extension().native());
  const auto broken_by_change = [&](Complaint (*error_in)(std::string_view, OpenMaps&)) -> Complaint {
    OpenMaps old_maps;
    OpenMaps new_maps;
    if (error_in(before, old_maps)) return std::nullopt;
    if (Complaint error = error_in(after, new_maps)) return error;
    for (const std::string& key : new_maps.repeated) {
      if (!old_maps.repeated.contains(key)) return fmt::format("data, as one map has the key `{}` twice", key);
    }
    return std::nullopt;
  };
  if (extension == ".toml") return broken_by_change(toml_error);
  if (support::is_listed(extension, ".yaml .yml")) return broken_by_change(yaml_error);
  if (!support::is_listed(extension, ".json .jsonc .ipynb")) return std::nullopt;
  OpenMaps unused;
  const bool is_lenient = allows_comments.is_in(file.native()) || json_error(before, unused);
  return broken_by_change(is_lenient ? commented_json_error : json_error);
}
}  // namespace context_builder
