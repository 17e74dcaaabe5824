// Chooses signatures from the installed libraries for a pack, a cursor, a question or a refactor.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/index/index.h"
#include "context_builder/libraries/needs.h"
#include "context_builder/pack.h"
#include "context_builder/search.h"

namespace context_builder {
// Safe to use from several threads.
class Libraries {
 public:
  Libraries(Exclusion& exclusion, const Index& index, SavedFiles& saved, LibraryVariables variables)
      : exclusion_(exclusion), index_(index), saved_(saved), cache_(exclusion, std::move(variables)) {}

  // Reads what the repository and the text use, and the members of the text's variables.
  void read_ahead(const std::filesystem::path& file, std::string_view text, const std::stop_token& stop);

  [[nodiscard]] Needs needs_at(const Cursor& cursor, Reading reading);
  // Leaves out what `in_use` has.
  [[nodiscard]] std::vector<Snippet> take(const SignatureList& list, const Budget& budget, const Pack& in_use = {});

  // What the repository uses most, and above all the files in `focus`.
  [[nodiscard]] std::vector<Piece> pack(std::span<const SharedSource> focus, const Budget& budget);
  // What the passages use, what `words` name, and then what the repository uses most.
  [[nodiscard]] std::vector<Snippet> for_passages(std::span<const Passage> passages, std::string_view words,
                                                  const Budget& budget);

 private:
  [[nodiscard]] std::optional<LibraryScope> scope_of(const std::filesystem::path& file, std::string_view text,
                                                     Reading reading);
  [[nodiscard]] std::shared_ptr<const Survey> survey(Reading reading, const std::stop_token& stop = {});

  Exclusion& exclusion_;
  const Index& index_;
  SavedFiles& saved_;
  LibraryCache cache_;

  std::mutex mutex_;  // Guards what follows.
  std::shared_ptr<const Survey> survey_ = std::make_shared<Survey>();
  std::weak_ptr<const Graph> surveyed_;
};

// Tells one installed version of a library's file from another. Nothing if it is gone.
[[nodiscard]] std::optional<std::uint64_t> library_fingerprint(const std::filesystem::path& file);
}  // namespace context_builder
