// What a question can search and cite, unsaved text included.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/index/overlay.h"
#include "context_builder/retrieval/terms.h"
#include "context_builder/search.h"

namespace context_builder {
class Graph;
struct SkimmedFile;

// For one thread. The repository that gave it must outlive it. It gives no text that is excluded, or that lies outside
// every workspace folder.
class CurrentFiles {
 public:
  CurrentFiles(std::shared_ptr<const Graph> graph, Exclusion& exclusion, SavedFiles& saved, Buffers& buffers);

  // Null if there is no such text.
  [[nodiscard]] std::shared_ptr<const Source> source_of(const std::filesystem::path& file) const;
  // Whether the file is there, but excluded.
  [[nodiscard]] bool is_withheld(const std::filesystem::path& file) const;
  [[nodiscard]] bool is_open(const std::filesystem::path& file) const {
    return overlay_.is_open(canonical(file).native());
  }
  [[nodiscard]] std::filesystem::path canonical(const std::filesystem::path& file) const;

  struct Entry {
    const SkimmedFile* skimmed;
    std::string path;  // As the prompt names it.
  };
  // Every file that is indexed or open. A file may have gone since.
  [[nodiscard]] const std::vector<Entry>& entries() const;
  // Those of them that have this word in their code or comments. It is quick, and does not need `entries`.
  [[nodiscard]] std::vector<const SkimmedFile*> mentioning(Word word) const;
  // Reads the file, the first time for each version of it. Unlike the rest, it may be called from several threads.
  [[nodiscard]] const FileTerms& terms_of(const Entry& entry) const;

 private:
  [[nodiscard]] const std::vector<std::shared_ptr<const SkimmedFile>>& unsaved() const;

  std::shared_ptr<const Graph> graph_;
  Exclusion& exclusion_;
  SavedFiles& saved_;
  Overlay overlay_;
  // Both are filled at their first use.
  mutable std::vector<std::shared_ptr<const SkimmedFile>> unsaved_;
  mutable std::vector<Entry> entries_;
};
}  // namespace context_builder
