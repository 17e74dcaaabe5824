// The editor's open texts, and where the user has lately typed.
#pragma once

#include <cstddef>
#include <filesystem>
#include <list>
#include <mutex>
#include <vector>

#include "context_builder/exclusion/exclusion.h"
#include "context_builder/secrets/masking.h"
#include "context_builder/size_limits.h"
#include "context_builder/syntax/source.h"
#include "support/text/edits.h"

namespace context_builder {
// A stretch of a file's present text. No earlier text is kept, so what the user deleted is gone.
struct EditedRange {
  std::filesystem::path file;  // canonical
  support::ByteRange range;
};

// Safe to use from several threads. What it gives out is masked, and has passed the exclusion rule at that moment.
class Buffers {
 public:
  explicit Buffers(Exclusion& exclusion) : exclusion_(exclusion) {}

  void update(const std::filesystem::path& file, const SharedText& text);
  void close(const std::filesystem::path& file);
  // Makes an open file the latest.
  void visit(const std::filesystem::path& file);

  [[nodiscard]] std::optional<Reason> reason_to_exclude(const std::filesystem::path& file, const SharedText& text);
  // Of any version of the file's text. It is quick for one that is like the open buffer's.
  [[nodiscard]] std::shared_ptr<const MaskedText> masked(const std::filesystem::path& file, const SharedText& text);

  struct Recent {
    std::filesystem::path name;  // the editor's
    Place place;
    bool is_open = false;
    SharedText text;  // null if it is closed or excluded
  };
  // The open and lately edited files of the workspace, the latest first. A buffer from elsewhere serves only itself.
  [[nodiscard]] std::vector<Recent> recent(std::size_t most = limits::focus_files);
  // Of one that has a text. It is kept, with its outline, until the text changes.
  [[nodiscard]] SharedSource source_of(const Recent& recent);
  // The latest first.
  [[nodiscard]] std::vector<EditedRange> edits();

 private:
  struct Buffer {
    std::filesystem::path file;                // as the editor names it
    std::shared_ptr<const MaskedText> masked;  // null once closed
    SharedText text;                           // the masked one
    SharedText passed;                         // the last text whose form was found fit
    SharedSource source;
  };

  [[nodiscard]] std::list<Buffer>::iterator find(const std::filesystem::path& file);
  void note_edit(const std::filesystem::path& file, std::string_view old_text, std::string_view new_text);

  Exclusion& exclusion_;
  std::mutex mutex_;
  std::list<Buffer> buffers_;       // the latest first
  std::vector<EditedRange> edits_;  // the latest first, by the editor's names
};
}  // namespace context_builder
