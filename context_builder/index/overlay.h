// The files as the user sees them at one moment: open buffers laid over saved files.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/index/buffers.h"
#include "context_builder/index/saved_files.h"

namespace context_builder {
class Overlay {
 public:
  // `source_of` is called once for each open file that is not excluded. Where a file is open under two names, the
  // latest counts.
  Overlay(SavedFiles& saved, const std::vector<Buffers::Recent>& recent,
          const std::function<SharedSource(const Buffers::Recent&)>& source_of)
      : saved_(saved) {
    for (const Buffers::Recent& buffer : recent) {
      if (!buffer.is_open) continue;
      const auto [entry, is_new] = by_file_.try_emplace(buffer.place.file.native());
      if (is_new && buffer.text) open_.push_back(entry->second = source_of(buffer));
    }
  }

  // The latest first.
  [[nodiscard]] const std::vector<SharedSource>& open() const { return open_; }
  [[nodiscard]] bool is_open(const std::string& canonical_file) const { return by_file_.contains(canonical_file); }

  // Null if the file is gone or excluded. While its buffer is excluded, its saved text stays out too.
  [[nodiscard]] SharedSource source_of(const std::string& canonical_file) const {
    const auto open = by_file_.find(canonical_file);
    return open != by_file_.end() ? open->second : saved_.current(canonical_file);
  }

 private:
  SavedFiles& saved_;
  std::unordered_map<std::string, SharedSource> by_file_;
  std::vector<SharedSource> open_;
};
}  // namespace context_builder
