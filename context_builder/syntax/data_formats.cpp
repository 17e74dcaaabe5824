#include "context_builder/syntax/data_formats.h"

#include <fmt/core.h>
#include <toml++/toml.h>
#include <yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
using Complaint = std::optional<std::string>;

// toml++ recurses over the parts of a key, and libyaml slows down with the square of the depth.
constexpr std::size_t most_data_depth = 1000;

Complaint json_error(std::string_view text) {
  try {
    const nlohmann::json discarded = nlohmann::json::parse(text, [](int, auto, const auto&) { return false; });
    return std::nullopt;
  } catch (const nlohmann::json::parse_error& error) {
    return fmt::format("JSON at line {}", Lines(text).line_at(error.byte - 1) + 1);
  } catch (const nlohmann::json::out_of_range&) {
    return "JSON, as a number is too large";
  }
}

Complaint commented_json_error(std::string_view text) {
  static const Regex string_or_extra(R"( " (?: [^"\\]++ | \\. )*+ " | (?<comment> //.* | /\* (?s: .*? ) \*/ )
                                       | , (?= (?: \s++ | (?&comment) )*+ []}] ) )");
  std::string plain(text);
  string_or_extra.for_each(text, [&](const Regex::Match& match) {
    const auto start = plain.begin() + (match.whole.data() - text.data());
    if (*start != '"')
      std::replace_if(start, start + std::ssize(match.whole), [](char byte) { return byte != '\n'; }, ' ');
  });
  return json_error(plain);
}

Complaint toml_error(std::string_view text) {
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

Complaint yaml_error(std::string_view text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
                               text.size());
  std::set<std::string> anchors;
  for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      return fmt::format("YAML at line {} ({})", parser.problem_mark.line + 1, parser.problem ? parser.problem : "?");
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event, yaml_event_delete);
    if (std::cmp_greater(parser.flow_level, most_data_depth)) return "YAML, as it is nested too deeply";
    type = event.type;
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
  const auto broken_by_change = [&](Complaint (*error_in)(std::string_view)) {
    return error_in(before) ? std::nullopt : error_in(after);
  };
  if (extension == ".toml") return broken_by_change(toml_error);
  if (support::is_listed(extension, ".yaml .yml")) return broken_by_change(yaml_error);
  if (!support::is_listed(extension, ".json .jsonc .ipynb")) return std::nullopt;
  return broken_by_change(allows_comments.is_in(file.native()) || json_error(before) ? commented_json_error
                                                                                     : json_error);
}
}  // namespace context_builder
