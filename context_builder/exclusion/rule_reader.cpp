#include "context_builder/exclusion/rule_reader.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "context_builder/text/text.h"
#include "support/error.h"

namespace context_builder {
bool may_exist(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::symlink_status(path, error).type() != std::filesystem::file_type::not_found;
}

std::optional<std::string> RuleReader::bytes_of(const std::filesystem::path& file, std::size_t most_bytes) {
  watch(file);
  std::optional<std::string> bytes = read_start(file, most_bytes + 1);
  if (bytes && bytes->size() > most_bytes) {
    throw support::Error(fmt::format("{} is over the limit of {} MiB", file.string(), most_bytes / limits::mib),
                         "shorten it");
  }
  // A folder or /dev/null holds no rules.
  std::error_code error;
  const std::filesystem::file_status target = std::filesystem::status(file, error);
  if (!bytes && may_exist(file) && (error || std::filesystem::is_regular_file(target)))
    throw support::Error("cannot read " + file.string(), "check its permissions, or where it links to");
  return bytes;
}

// Windows PowerShell's `>` writes UTF-16.
std::optional<std::string> RuleReader::text_of(const std::filesystem::path& file) {
  std::optional<std::string> text = bytes_of(file);
  if (!text) return text;
  if (const bool is_big_endian = text->starts_with("\xFE\xFF"); is_big_endian || text->starts_with("\xFF\xFE")) {
    const auto load = is_big_endian ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
    std::u16string units;
    for (std::size_t at = 0; at + 1 < text->size(); at += 2) {
      units += static_cast<char16_t>(load(reinterpret_cast<const unsigned char*>(text->data() + at)));
    }
    text = boost::locale::conv::utf_to_utf<char>(units);
  }
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  std::erase(*text, '\0');  // Left by `>>`, which appends UTF-16 to a file in UTF-8.
  add_to_digest(file.native());
  add_to_digest(*text);
  return text;
}

void RuleReader::add_to_digest(std::string_view bytes) {
  digest_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest_);
}
}  // namespace context_builder
