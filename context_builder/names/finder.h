// Finds what a name stands for, and its uses in the whole workspace, with no compiler and no types.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "context_builder/names/occurrences.h"
#include "context_builder/retrieval/current_files.h"

namespace context_builder::names {
struct Found {
  SharedSource source;
  Occurrence occurrence;
};

// Two spellings count as one name, so that a symbol can be followed while it is half renamed.
using Spellings = std::vector<std::string_view>;

// For one thread and one moment. All that it gives views its sources, which it keeps alive. Where a use could be
// another symbol's, it is left out.
class Finder {
 public:
  explicit Finder(const CurrentFiles& files) : files_(files) {}

  [[nodiscard]] const CurrentFiles& files() const { return files_; }
  // For a text whose name does not tell its language. Call it first.
  void assume(const SharedSource& source, const languages::Language& language);
  [[nodiscard]] const Blocks& blocks(const SharedSource& source);

  // Other files of the same family that have all these words, the nearest first.
  [[nodiscard]] std::vector<SharedSource> mentioning(const Source& near, std::span<const std::string_view> words);
  // Those that are not local or imports, in `near` and in the files that seem to declare the name.
  [[nodiscard]] std::vector<Found> declarations(const SharedSource& near, const Spellings& names);

  // The declaration of the name at an offset. Nothing if that is in doubt, or outside the workspace.
  [[nodiscard]] std::optional<Found> declaration(const SharedSource& source, std::size_t offset,
                                                 const Spellings& names);

  // In one file and in its order, with declarations and mentions in comments.
  [[nodiscard]] std::vector<Occurrence> uses_in(const SharedSource& source, const Found& declaration,
                                                const Spellings& names);
  // The files that may have uses spelled as `name`: its own first.
  [[nodiscard]] std::vector<SharedSource> users(const Found& declaration, std::string_view name);

 private:
  struct Read {
    SharedSource source;
    std::unique_ptr<Blocks> blocks;
  };

  [[nodiscard]] std::vector<SharedSource> nearest(const Source& near, std::string_view word, std::size_t most,
                                                  const std::function<bool(const SkimmedFile&)>& is_wanted);
  [[nodiscard]] bool has_rivals(const Found& declaration, const Spellings& names);

  const CurrentFiles& files_;
  std::map<const Source*, Read> read_;
  std::map<std::string, SharedSource> sources_;
  std::map<Word, std::vector<const SkimmedFile*>> mentions_;
  std::map<std::pair<const Source*, Spellings>, std::vector<Found>> declarations_;
};

// Whether a name is unlikely to be a word of English or a member of a library's type: it has several parts.
[[nodiscard]] bool is_distinctive(std::string_view name);
}  // namespace context_builder::names
