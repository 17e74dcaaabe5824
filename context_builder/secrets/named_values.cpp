// Finds a telling name with what joins it to a value, reads that value, and judges whether it may be a secret.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "context_builder/secrets/findings.h"
#include "context_builder/text/regex.h"
#include "languages/language.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
// A name's line is read back this far, which keeps a text of one huge line quick.
constexpr std::size_t longest_lead = 400;

// Where a value can stand without quotes.
enum class FileKind { code, prose, shell, settings };

FileKind kind_of(const std::filesystem::path& file) {
  static const Regex shell(R"((?i) \. (sh|bash|zsh|fish|bat|cmd|dockerfile|mk) \b | ^ (Docker|Container|Make)file
                                 | ^ \. \w*sh \w* $ )");
  // Not only the last suffix counts, since `a.yml.bak` and `a.yml.erb` are YAML too.
  static const Regex settings(R"((?i) ^ \.? [^.]* $ | ^ \.env
      | \. (ya?ml|properties|ini|cfg|conf|cnf|config|toml|service|example|sample|template|dist|tpl|j2|http|local) \b )");
  const std::string name = file.filename().string();
  if (languages::is_program(file.native())) return FileKind::code;
  if (shell.is_in(name)) return FileKind::shell;
  if (settings.is_in(name)) return FileKind::settings;
  return languages::is_prose_or_data(file) ? FileKind::prose : FileKind::code;
}

// The group is the name from its keyword on, and the match ends where the value starts.
Regex after_keyword(std::string_view keyword) {
  return Regex("(?i) ( (?: " + std::string(keyword) + R"( ) [\w-]{0,24}+ )
    (?: \\? ["'] \s+ value = | ["']? ,? \s+ ["']? value ["']? : [\ \t]*      # A name and a value, in XML or YAML.
      | ["'] \ * > | </key> \s* <string>
      | " \ \{ [^{}]{0,200}? default \ * = \ *                               # A variable of Terraform.
      | ["'\])]* \ * (?: \|\| | \?[?:] | or ) \ * (?= ["'] )                  # What stands in for a missing value.
      | (?: \\? ["'`] )? \]? [\ \t]* (?: : [\ \t]* &? [\w<>[\]|'?.\ ]{1,30}? \ (?= = ) | string \ | \[ \d* \] \ * )?
        (?: => | <- | :[=-] | [?!]? ={1,3} | : (?! : ) ) [\ \t]* (?: & \w+ \ + )?
        (?: \(? \n [\ \t]+ (?= ["'] [^"'\n]* ["'] (?! \ * : ) | [^\s:\#=()-] [^\s:=()]* $ ) )?
      | ["'] \ ? , \ * | \( | > | [\ \t]+ ) (?= \S ) )");
}

// How much a name says about its value.
enum class Hint { password, credential, near_password, faint };

Hint hint_in(std::string_view name) {
  static const Regex password(R"((?i) (?: passw (?:or)? [dt] | passphrase | secret | senha | contraseña | пароль | 密码
                                        | (?: (?<! [a-z] ) | (?-i: (?= P[a-z] ) ) | db | require ) (?: pass | pwd? ) )
                                      (?: [_-]? (?: value | prod | dev | test | admin | root | \d+ ) )? \z )");
  static const Regex credential(
      R"((?i) (?: (?: api | access | secret | private | account | signing | encryption | master
                                            | license | app | auth | client | subscription ) [_.-]? key (?: [_-]? base )?
                                        | (?: api | auth | access | refresh | bearer | bot | secret | private ) [_.-]? token
                                        | (?-i: _TOKEN ) ) \z )");
  static const Regex near_password(R"((?i) passw (?:or)? d )");
  if (password.is_in(name)) return Hint::password;
  if (credential.is_in(name)) return Hint::credential;
  return near_password.is_in(name) ? Hint::near_password : Hint::faint;
}

struct Assignment {
  std::string_view lead;  // The line before the name.
  std::string_view name;
  std::string_view joiner;  // Between the name and the value.
  std::string_view rest;    // The line from the value on.

  // The quote of the string that is open where the value starts, or 0. An apostrophe inside a word opens none.
  [[nodiscard]] char open_quote() const {
    const std::string_view before(lead.begin(), joiner.end());
    char open = 0;
    for (std::size_t at = before.rfind('\n') + 1; at < before.size(); ++at) {
      const char byte = before[at];
      const bool is_apostrophe =
          byte == '\'' && at > 1 && support::is_word_byte(before[at - 1]) && support::is_word_byte(before[at - 2]);
      if (byte == '\\') {
        ++at;
      } else if (byte == open) {
        open = 0;
      } else if (open == 0 && (byte == '"' || byte == '\'' || byte == '`') && !is_apostrophe) {
        open = byte;
      }
    }
    return open;
  }
};

std::optional<std::string_view> quoted_value(const Assignment& assignment) {
  static const Regex quoted(
      R"( \A (?: (?: \[\]byte | String::from | new \ String | Secret \w* (?: ::new )? | Some | Buffer\.from ) \( )?
      [bfruL@]? (?| (?: "{3} | '{3} ) ( [^"']+ ) | \\" ( (?: [^\\] | \\ [^"] )*+ )
                  | " ( (?: [^"\\] | \\. )*+ ) | ' ( (?: [^'\\] | \\. )*+ ) | ` ( [^`]*+ ) ) )");
  const auto match = quoted.find(assignment.rest);
  if (!match) return std::nullopt;
  // In `"Password: " + name + "!"` the quote closes a string.
  const char quote = *(match->group.data() - 1);
  if (!assignment.rest.starts_with('\\') && assignment.open_quote() == quote) return "";
  // `#define WIFI_PASS "x"` gives a value, and the English `pass "x"` does not.
  if (support::is_blank(assignment.joiner) && (quote == '`' || support::lower_case(assignment.name) == "pass"))
    return "";
  // `define("PASSWORD", "x")` gives a value, and `["password", "email"]` does not.
  const bool is_argument = support::trim_end(assignment.joiner).ends_with(',');
  if (is_argument && !assignment.lead.substr(0, assignment.lead.find_last_not_of("\"' ") + 1).ends_with('(')) return "";
  return match->group;
}

// Where a value without quotes would end.
std::string_view bare_extent(const Assignment& assignment, FileKind kind, bool is_first) {
  static const Regex to_line_end(R"( \A (?: [^\s] | [\ \t]+ [^\s\#\\] )++ )");
  static const Regex to_semicolon(R"( \A [^\s"'`;<]++ )");
  static const Regex one_word(R"( \A [^\s"'`;&,)}<\\]++ )");
  const auto& [lead, name, joiner, rest] = assignment;
  const bool is_only_word = kind == FileKind::shell && rest.find(' ') == std::string_view::npos;
  const bool takes_line = is_first && !name.starts_with("--") && (kind == FileKind::settings || is_only_word);
  const auto match = (takes_line ? to_line_end : lead.ends_with(';') ? to_semicolon : one_word).find(rest);
  return match ? match->whole : std::string_view();
}

std::string_view bare_value(const Assignment& assignment, FileKind kind) {
  static const Regex opens_line(R"( \A [\s\#;-]* (?: (?: export | set | ENV | ARG ) \ )? ["']? \z )");
  static const Regex like_code(R"( \A (?: [\w.:$>-]+ [([] .* [])] [;,]? | [a-z_]+ (?: \. [A-Za-z_]\w* )+
                                      | [*!] [A-Za-z]+ (?: \ .* )? ) \z | \A (?: [[{(] | \#\ ) )");
  const auto& [lead, name, joiner, rest] = assignment;
  if (joiner.ends_with('>') && !joiner.ends_with("=>")) {
    const std::string_view content = rest.substr(0, rest.find('<'));
    return rest.substr(content.size()).starts_with("</") ? content : std::string_view();
  }
  if (support::trim_end(joiner).ends_with(',') || joiner.find('(') != joiner.npos || joiner.find("==") != joiner.npos)
    return {};
  const bool is_first = lead.empty() || opens_line.is_in(lead);
  const std::string_view value = bare_extent(assignment, kind, is_first);
  const std::string_view after = rest.substr(value.size());
  if (like_code.is_in(value) || (value.find('(') != value.npos && after.find(')') != after.npos)) return {};
  if (name.starts_with("--") || joiner == ":-" || lead.starts_with("ENV ") || name == "requirepass") return value;
  if (support::is_blank(joiner)) return kind != FileKind::code && looks_random(value) ? value : std::string_view();
  if (kind == FileKind::settings) return value;
  if (kind != FileKind::code && (joiner == "=" || (is_first && support::is_blank(after)))) return value;

  // In code it is a variable or a type, unless it stands in a string. A line of YAML or shell may be in a long one.
  if (joiner == "=" && assignment.open_quote() != 0) return value;
  if (value.empty() || !support::is_blank(after) || value.find_first_of("([.") != std::string_view::npos) return {};
  const bool is_like_settings = (joiner == ": " && support::is_small_letter(value.front())) ||
                                (joiner == "=" && std::ranges::none_of(name, support::is_small_letter));
  const bool is_unlike_a_name = std::ranges::any_of(value, support::is_digit) && hint_in(value) == Hint::faint;
  return looks_random(value) || (is_like_settings && is_unlike_a_name) ? value : std::string_view();
}

std::string letters_of(std::string_view text) {
  std::string letters = support::lower_case(text);
  std::erase_if(letters, [](char byte) { return byte == '_' || byte == '-' || byte == '.'; });
  return letters;
}

bool may_be_secret(std::string_view name, std::string_view value) {
  // A type or a switch; a path or an address; a label or a message; the name of a variable.
  static const Regex harmless(R"(
      \A (?: (?i: null | none | nil | true | false | yes | no | on | off | str | string | text | bytes | bool (?:ean)? | any
                | required | optional | undefined ) \z
           | (?: [~.]{0,2} / [a-z_.-]+ (?: / | \z ) | \w+:// )
           | (?= .* \ ) .* (?i: password | secret | passphrase | token )
           | [A-Z_]* (?: PASS | SECRET | KEY | TOKEN ) [A-Z_]* \z
           | \W* \z ) )");
  constexpr std::size_t shortest_password = 3;
  constexpr std::size_t shortest_credential = 8;
  if (value.size() < shortest_password || is_reference(value)) return false;
  const Hint hint = hint_in(name);
  if (hint == Hint::faint) return looks_random(value) && value.find("://") == std::string_view::npos;
  if (hint == Hint::near_password && (value.find(' ') != value.npos || std::ranges::none_of(value, support::is_digit) ||
                                      value.size() < shortest_credential))
    return looks_random(value);
  if (hint == Hint::credential && (value.size() < shortest_credential || value.find(' ') != value.npos))
    return looks_random(value);
  return !harmless.is_in(value) && letters_of(value) != letters_of(name);
}

Assignment assignment_at(std::string_view text, const Regex::Match& match) {
  constexpr std::size_t longest_value = 8192;
  const std::size_t keyword = start_in(text, match.group);
  std::string_view lead = text.substr(0, keyword).substr(keyword - std::min(keyword, longest_lead));
  lead.remove_prefix(lead.rfind('\n') + 1);
  while (!lead.empty() && (support::is_word_byte(lead.back()) || lead.back() == '-' || lead.back() == '.'))
    lead.remove_suffix(1);
  const std::size_t name = end_in(text, lead);
  const std::string_view rest = text.substr(end_in(text, match.whole), longest_value);
  return {lead, text.substr(name, end_in(text, match.group) - name), match.whole.substr(match.group.size()),
          rest.substr(0, rest.find('\n'))};
}
}  // namespace

void find_named_values(const std::filesystem::path& file, std::string_view text, Findings& findings) {
  // Apart, each starts with fixed bytes, which PCRE2 looks for at gigabytes a second.
  static const std::vector<Regex> patterns = [] {
    std::vector<Regex> all;
    for (const char* keyword :
         {"pass", "pw", "secret", "token", "key", "auth", "credential", "salt", R"(sig(?:nature)?\b)",
          R"((?:app|sess(?:ion)?)_?id|login\b)", "senha|contraseña", "пароль|密码"}) {
      all.push_back(after_keyword(keyword));
    }
    return all;
  }();
  static const Regex block_scalar(R"( \A [|>] [+-]? \s* \z )");
  const FileKind kind = kind_of(file);
  for (const Regex& pattern : patterns) {
    std::size_t covered = 0;
    pattern.for_each(text, [&](const Regex::Match& match) {
      if (start_in(text, match.whole) < covered) return;
      const Assignment assignment = assignment_at(text, match);
      if (kind == FileKind::settings && block_scalar.is_in(assignment.rest) &&
          hint_in(assignment.name) != Hint::faint) {
        findings.has_block = true;
        for (const std::string_view line : lines_nested_under(text, start_in(text, assignment.rest))) {
          if (!is_reference(line)) findings.values.push_back(line);
          covered = end_in(text, line);
        }
        return;
      }
      const std::optional<std::string_view> quoted = quoted_value(assignment);
      const std::string_view value = quoted ? *quoted : bare_value(assignment, kind);
      // Reading a long word again from each keyword inside it would take quadratic time.
      constexpr std::size_t long_word = 256;
      if (!quoted && value.size() > long_word) covered = end_in(text, value);
      if (!may_be_secret(assignment.name, value)) return;
      findings.values.push_back(value);
      covered = end_in(text, value);
    });
  }
}
}  // namespace context_builder
