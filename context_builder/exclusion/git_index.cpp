// Reads versions 2 to 4 of the format that `man gitformat-index` describes.
#include "context_builder/exclusion/git_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "support/error.h"

namespace context_builder {
namespace {
constexpr std::size_t most_index_bytes = 512 * limits::mib;

class IndexBytes {
 public:
  IndexBytes(std::string_view bytes, const std::filesystem::path& file) : rest_(bytes), file_(file) {}

  [[nodiscard]] std::size_t left() const { return rest_.size(); }

  void require(bool is_sound) const {
    if (!is_sound) throw support::Error(file_.string() + " is damaged or of an unknown version", "run `git status`");
  }

  std::string_view take(std::size_t count) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::uint64_t big_endian(std::size_t count) {
    std::uint64_t value = 0;
    for (const unsigned char byte : take(count)) value = value << 8 | byte;
    return value;
  }

  std::uint64_t variable_length() {
    std::uint64_t byte = big_endian(1);
    std::uint64_t value = byte & 0x7F;
    while ((byte & 0x80) != 0) {
      byte = big_endian(1);
      value = (value + 1) << 7 | (byte & 0x7F);
    }
    return value;
  }

  std::string_view up_to_nul() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  // The positions of the ones in an EWAH bitmap, each of which must be under `limit`.
  std::vector<std::size_t> bitmap(std::size_t limit) {
    std::vector<std::size_t> ones;
    const auto add = [&](std::size_t position) {
      require(position < limit);
      ones.push_back(position);
    };
    take(4);
    IndexBytes words(take(8 * big_endian(4)), file_);
    take(4);
    for (std::size_t position = 0; words.left() > 0;) {
      // A bit, the number of words that are full of it, and the number of literal words that follow.
      const std::uint64_t marker = words.big_endian(8);
      const std::size_t run = 64 * (marker >> 1 & 0xFFFFFFFF);
      for (std::size_t bit = 0; (marker & 1) != 0 && bit < run; ++bit) add(position + bit);
      position += run;
      for (std::uint64_t literals = marker >> 33; literals > 0; --literals, position += 64) {
        const std::uint64_t word = words.big_endian(8);
        for (std::size_t bit = 0; bit < 64; ++bit) {
          if ((word >> bit & 1) != 0) add(position + bit);
        }
      }
    }
    return ones;
  }

 private:
  std::string_view rest_;
  const std::filesystem::path& file_;
};

std::vector<TrackedFile> read_entries(IndexBytes& bytes, std::size_t id_bytes) {
  constexpr std::size_t stat_bytes = 40;
  constexpr std::uint64_t has_more_flags = 0x4000;
  constexpr std::uint64_t skip_worktree = 0x4000;
  bytes.require(bytes.take(4) == "DIRC");
  const std::uint64_t version = bytes.big_endian(4);
  bytes.require(version >= 2 && version <= 4);
  std::vector<TrackedFile> files;
  std::string path;
  for (std::uint64_t count = bytes.big_endian(4); count > 0; --count) {
    const std::size_t left_before = bytes.left();
    const std::string_view id = bytes.take(stat_bytes + id_bytes).substr(stat_bytes);
    const bool is_omitted = (bytes.big_endian(2) & has_more_flags) != 0 && (bytes.big_endian(2) & skip_worktree) != 0;
    // Version 4 says how much of the previous path to drop. The others pad each entry to a multiple of 8 bytes.
    const std::uint64_t dropped = version == 4 ? bytes.variable_length() : path.size();
    bytes.require(dropped <= path.size());
    path.erase(path.size() - dropped).append(bytes.up_to_nul());
    bytes.require(path.size() <= PATH_MAX);
    if (version < 4) bytes.take((8 - (left_before - bytes.left()) % 8) % 8);
    files.push_back({path, std::string(is_omitted ? id : "")});
  }
  return files;
}

// A split index holds changes to a shared one: first the entries that it replaces, without paths, then new ones.
void merge_shared_index(std::vector<TrackedFile>& files, IndexBytes link, const std::filesystem::path& git_folder,
                        std::size_t id_bytes, RuleReader& reader) {
  std::string name = "sharedindex.";
  for (const unsigned char byte : link.take(id_bytes)) name += fmt::format("{:02x}", byte);
  if (link.left() == 0) return;
  const std::filesystem::path file = git_folder / name;
  const std::string contents = reader.bytes_of(file, most_index_bytes).value_or("");
  IndexBytes bytes(contents, file);
  std::vector<TrackedFile> shared = read_entries(bytes, id_bytes);
  for (const std::size_t deleted : link.bitmap(shared.size())) shared[deleted].path.clear();
  const std::vector<std::size_t> replaced = link.bitmap(shared.size());
  link.require(replaced.size() <= files.size());
  for (std::size_t i = 0; i < replaced.size(); ++i) shared[replaced[i]].sparse_object = files[i].sparse_object;
  std::ranges::move(shared, std::back_inserter(files));
  std::erase_if(files, [](const TrackedFile& tracked) { return tracked.path.empty(); });
  std::ranges::sort(files, {}, &TrackedFile::path);
}
}  // namespace

std::vector<TrackedFile> read_git_index(const std::filesystem::path& git_folder, std::size_t id_bytes,
                                        RuleReader& reader) {
  const std::filesystem::path file = git_folder / "index";
  const std::optional<std::string> contents = reader.bytes_of(file, most_index_bytes);
  if (!contents) return {};
  IndexBytes bytes(*contents, file);
  std::vector<TrackedFile> files = read_entries(bytes, id_bytes);
  while (bytes.left() > id_bytes) {
    const std::string_view signature = bytes.take(4);
    const std::string_view extension = bytes.take(bytes.big_endian(4));
    if (signature == "link") merge_shared_index(files, {extension, file}, git_folder, id_bytes, reader);
  }
  return files;
}
}  // namespace context_builder
