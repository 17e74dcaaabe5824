// The editor's open texts, and where the user has lately typed.
#pragma once

#include <cstddef>
#include <filesystem>
#include <list>
#include <mutex>
#include <vector>

#include "context_builder/exclusion/exclusion.h"
#include "context_builder/size_limits.h"
#include "context_builder/syntax/source.h"

namespace context_builder {
// A stretch of a file's present text. No earlier text is kept, so what the user deleted is gone.
struct Edit {
  std::filesystem::path file;  // canonical
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

// Safe to use from several threads. What it gives out has passed the exclusion rule at that moment.
class Buffers {
 public:
  explicit Buffers(Exclusion& exclusion) : exclusion_(exclusion) {}

  void update(const std::filesystem::path& file, SharedText text);
  void close(const std::filesystem::path& file);
  // Makes an open file the latest.
  void visit(const std::filesystem::path& file);

  [[nodiscard]] bool is_excluded(const std::filesystem::path& file, const SharedText& text);

  struct Recent {
    std::filesystem::path name;  // the editor's
    Place place;
    bool is_open = false;
    SharedText text;  // null if it is closed or excluded
  };
  // The open and lately edited files, the latest first.
  [[nodiscard]] std::vector<Recent> recent(std::size_t most = limits::focus_files);
  // Of one that has a text. It is kept, with its outline, until the text changes.
  [[nodiscard]] SharedSource source_of(const Recent& recent);
  // The latest first.
  [[nodiscard]] std::vector<Edit> edits();

 private:
  struct Buffer {
    std::filesystem::path file;  // as the editor names it
    SharedText text;             // null once closed
    SharedText passed;           // the last text that held no secret
    SharedSource source;
  };

  [[nodiscard]] std::list<Buffer>::iterator find(const std::filesystem::path& file);
  void note_edit(const std::filesystem::path& file, std::string_view old_text, std::string_view new_text);

  Exclusion& exclusion_;
  std::mutex mutex_;
  std::list<Buffer> buffers_;  // the latest first
  std::vector<Edit> edits_;    // the latest first, by the editor's names
};
}  // namespace context_builder
