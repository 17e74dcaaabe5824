#include "lsp/documents/uri.h"

#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cstdint>

#include "support/text/url.h"

namespace lsp {
namespace {
// Removes `prefix`, in either case, if the text starts with it.
bool consume(std::string_view& text, std::string_view prefix) {
  if (!boost::istarts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    std::uint8_t byte = 0;
    const bool is_escape = text.size() >= 3 && text.front() == '%' &&
                           std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::optional<std::filesystem::path> file_path(std::string_view uri) {
  if (!consume(uri, "file:")) return std::nullopt;
  if (consume(uri, "//")) consume(uri, "localhost");
  const std::string path = percent_decoded(uri);
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) return std::nullopt;
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

std::string file_uri(const std::filesystem::path& absolute_path) {
  return "file://" + support::escape_url_path(absolute_path.native());
}
}  // namespace lsp
