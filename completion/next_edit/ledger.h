// Remembers what has been offered and what became of it, so that nothing unwanted comes again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "completion/next_edit/situation.h"

namespace completion::next_edit {
class Ledger {
 public:
  // False for one that was rejected, undone or often ignored, and for one that would undo an edit of the user's.
  [[nodiscard]] bool allows(const Situation& situation, const Candidate& candidate) const;
  // Gives its id.
  [[nodiscard]] std::string note_offer(const Situation& situation, const Candidate& candidate);
  // An id that is unknown changes nothing.
  void accept(const std::string& id);
  void reject(const std::string& id);

  // Whether the latest offer lies in this file, and still stands.
  [[nodiscard]] bool leads_to(const std::filesystem::path& canonical_file) const;

 private:
  struct Entry {
    enum class Fate { open, accepted, rejected };

    std::string id;
    std::size_t key;
    std::string cause;
    std::filesystem::path file;
    std::uint64_t after_edit;  // The latest when it was last offered.
    std::size_t times = 1;     // After how many different edits.
    Fate fate = Fate::open;
  };

  std::deque<Entry> entries_;  // The latest first.
  std::uint64_t last_id_ = 0;
};

// The whole lines that an edit touches, without the last line end.
[[nodiscard]] ByteRange lines_of(std::string_view text, const Edit& edit);
}  // namespace completion::next_edit
