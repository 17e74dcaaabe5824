// The files that one key draws on, with a ration on the parsing that it waits for.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/index/overlay.h"
#include "context_builder/pack.h"
#include "context_builder/size_limits.h"

namespace context_builder {
class LiveFiles {
 public:
  // `text` is the newest of the file at `place`, whatever its buffer holds.
  LiveFiles(SavedFiles& saved, Buffers& buffers, const Place& place, const SharedText& text);

  [[nodiscard]] const SharedSource& in_hand() const { return in_hand_; }
  // The other open files, the latest first.
  [[nodiscard]] const std::vector<SharedSource>& open() const { return others_.open(); }

  // Null if the file is gone or excluded. The same each time.
  [[nodiscard]] SharedSource text_of(const std::string& canonical_file);
  // By what is known already, without a look at the disk.
  [[nodiscard]] bool may_differ_from(const Piece& piece) const;
  // Null as well if it would need reading or outlining, and this request has had its share of that.
  [[nodiscard]] SharedSource outlined(const std::string& canonical_file);
  [[nodiscard]] SharedSource saved(const std::filesystem::path& file) { return saved_.current(file); }

 private:
  LiveFiles(SavedFiles& saved, Buffers& buffers, const std::vector<Buffers::Recent>& recent, const Place& place,
            const SharedText& text);

  [[nodiscard]] SharedSource saved_or(const SharedSource& buffer);

  SavedFiles& saved_;
  Overlay others_;
  std::unordered_map<std::string, SharedSource> known_;
  SharedSource in_hand_;
  std::size_t parsed_bytes_ = 0;
  std::size_t skimmed_bytes_ = 0;
};
}  // namespace context_builder
