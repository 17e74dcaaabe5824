#include "completion/check/withheld_output.h"

#include <algorithm>
#include <map>
#include <string>

#include "completion/check/scratch_copy.h"
#include "context_builder/retrieval/current_files.h"
#include "context_builder/text/regex.h"
#include "support/os/paths.h"

namespace completion {
namespace {
namespace fs = std::filesystem;

// A printed path is read only as far back as one of these, so `my plan.py` comes as `plan.py`.
constexpr std::string_view path_breaks = "/ \t\"'():[]";

std::string last_piece(std::string_view path) { return std::string(path.substr(path.find_last_of(path_breaks) + 1)); }

bool ends_with_pieces(std::string_view file, std::string_view end) {
  return file.size() > end.size() && file.ends_with(end) &&
         path_breaks.find(file[file.size() - end.size() - 1]) != std::string_view::npos;
}

// Those of its sites, and the likes of `.env:3` and `Vaultfile:3`, which have no extension.
std::vector<std::string> printed_paths(const OutputLine& line) {
  static const context_builder::Regex numbered(R"re( ( [^\s"'():\[\]]+ ) : [1-9] )re");
  std::vector<std::string> paths;
  paths.reserve(line.sites.size());
  for (const OutputSite& site : line.sites) paths.push_back(site.path);
  numbered.for_each(line.text, [&](const context_builder::Regex::Match& match) { paths.emplace_back(match.group); });
  return paths;
}

// The workspace's files, excluded or not, that have a name which the output prints.
class Namesakes {
 public:
  Namesakes(std::span<const OutputLine> output, std::span<const fs::path> folders,
            const context_builder::CurrentFiles& files)
      : folders_(folders), files_(files), bases_(folders.begin(), folders.end()) {
    for (const OutputLine& line : output) {
      for (const std::string& path : printed_paths(line)) by_name_.try_emplace(last_piece(path));
    }
    if (by_name_.empty()) return;
    for (const fs::path& folder : folders) collect(folder);
  }

  [[nodiscard]] bool may_be_withheld(const std::string& printed) const {
    std::string path = fs::path(printed).lexically_normal();
    while (path.starts_with("../")) path.erase(0, 3);
    bool is_found = false;
    for (const fs::path& base : bases_) {
      const fs::path file = base / path;
      std::error_code unreadable;
      const bool is_there = exists(file, unreadable);
      is_found |= is_there;
      // The check may have made the file, in its copy alone.
      const bool counts = is_there || std::ranges::count(folders_, base) > 0;
      if (counts && is_inside(file) && files_.is_withheld(file)) return true;
    }
    const std::vector<fs::path>& namesakes = by_name_.at(last_piece(printed));
    const auto matches = [&](const fs::path& file) { return ends_with_pieces(file.native(), path); };
    is_found |= std::ranges::any_of(namesakes, matches);
    // A path that leads nowhere, as through a link or a container's mount, is judged by its name.
    return std::ranges::any_of(
        namesakes, [&](const fs::path& file) { return (!is_found || matches(file)) && files_.is_withheld(file); });
  }

 private:
  void collect(const fs::path& folder) {
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
      std::error_code unreadable;
      if (!next->is_directory(unreadable)) {
        const auto known = by_name_.find(last_piece(next->path().native()));
        if (known != by_name_.end()) known->second.push_back(next->path());
      } else if (!next->is_symlink(unreadable) && holds_own_files(next->path())) {
        collect(next->path());
      } else if (std::ranges::count(bases_, folder) == 0) {
        bases_.push_back(folder);
      }
    }
  }

  [[nodiscard]] bool is_inside(const fs::path& file) const {
    return std::ranges::any_of(
        folders_, [&](const fs::path& folder) { return support::is_below(file.native(), folder.native()); });
  }

  std::span<const fs::path> folders_;
  const context_builder::CurrentFiles& files_;
  // The workspace's folders, and those that hold a folder which is not walked. Installed packages have a namesake for
  // nearly every file, so they count only if a path leads into them from here.
  std::vector<fs::path> bases_;
  std::map<std::string, std::vector<fs::path>> by_name_;
};
}  // namespace

std::vector<bool> withheld_lines(std::span<const OutputLine> output, std::span<const fs::path> folders,
                                 const context_builder::CurrentFiles& files) {
  const Namesakes namesakes(output, folders, files);
  std::map<std::string, bool> verdicts;
  const auto is_withheld = [&](const std::string& path) {
    const auto [verdict, is_new] = verdicts.try_emplace(path);
    if (is_new) verdict->second = namesakes.may_be_withheld(path);
    return verdict->second;
  };
  // A compiler quotes a file below its name, and pytest above it, so all between the neighbouring sites goes.
  std::vector<bool> withheld;
  std::size_t after_site = 0;
  bool is_withholding = false;
  for (const OutputLine& line : output) {
    const bool names_one = std::ranges::any_of(printed_paths(line), is_withheld);
    if (names_one) std::fill(withheld.begin() + static_cast<std::ptrdiff_t>(after_site), withheld.end(), true);
    if (names_one || !line.sites.empty()) {
      is_withholding = names_one;
      after_site = withheld.size() + 1;
    }
    withheld.push_back(is_withholding);
  }
  return withheld;
}
}  // namespace completion
