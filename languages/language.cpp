#include "languages/language.h"

#include <algorithm>
#include <unordered_map>

#include "support/text/ascii.h"

namespace languages {
namespace {
constexpr Language unknown{
    "",
    "",
    {"#"},
    Language::spaced_comments | Language::keyword_blocks | Language::loose_brackets | Language::plain_singles};

// The index asks about every file of a repository.
const Language* by_extension(std::string_view file) {
  static const auto rows = [] {
    std::unordered_map<std::string_view, const Language*> map;
    for (const Language& language : all()) {
      for (const std::string_view extension : support::split(language.extensions, ' '))
        map.emplace(extension, &language);
    }
    return map;
  }();
  const std::string_view name = file.substr(file.rfind('/') + 1);
  if (const auto whole = rows.find(name); whole != rows.end() && !name.starts_with('.')) return whole->second;
  const std::size_t dot = name.rfind('.');
  const auto found = dot == 0 || dot == std::string_view::npos ? rows.end() : rows.find(name.substr(dot));
  return found == rows.end() ? nullptr : found->second;
}
}  // namespace

bool Language::is_named(std::string_view name) const { return support::is_listed(name, names); }

const Language& identify(std::string_view editor_name, const std::filesystem::path& file) {
  const auto named = std::ranges::find_if(all(), [&](const Language& each) { return each.is_named(editor_name); });
  // Editors call "plaintext" whatever they do not know, so the extension says more.
  if (named != all().end() && !named->is_named("plaintext")) return *named;
  if (const Language* row = by_extension(file.native());
      row != nullptr && (!row->names.empty() || named == all().end()))
    return *row;
  return named != all().end() ? *named : unknown;
}

const Language* with_grammar(std::string_view file) {
  const Language* row = by_extension(file);
  return row != nullptr && !row->family.empty() ? row : nullptr;
}

bool is_program(std::string_view file) {
  const Language* row = with_grammar(file);
  return row != nullptr && !row->has(Language::holds_settings);
}

bool is_prose_or_data(const std::filesystem::path& file) {
  // LICENSE, but not a script that is named in another alphabet.
  const auto is_shouted = [](char byte) { return support::is_ascii(byte) && !support::is_small_letter(byte); };
  const bool is_notice = !file.has_extension() && std::ranges::all_of(file.filename().native(), is_shouted);
  return is_notice || identify("", file).has(Language::prose | Language::data);
}
}  // namespace languages
