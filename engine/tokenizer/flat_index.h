// A hash index over items that are stored elsewhere, built in one allocation.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace engine {
// Open addressing with linear probing. A node-based map takes several times as long to fill with a vocabulary.
class FlatIndex {
 public:
  // At most `capacity` items may be added.
  explicit FlatIndex(std::size_t capacity) : slots_(std::bit_ceil(2 * capacity + 1)) {}

  // `is_wanted(item)` tells the item sought from others of a like hash.
  template <class Predicate>
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash, Predicate is_wanted) const {
    const Slot& slot = slots_[probe(hash, is_wanted)];
    return slot.tag == 0 ? std::nullopt : std::optional(slot.item);
  }

  // Replaces an equal item.
  template <class Predicate>
  void add(std::uint64_t hash, std::uint32_t item, Predicate is_equal) {
    slots_[probe(hash, is_equal)] = {tag_of(hash), item};
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;  // Odd once the slot is in use.
    std::uint32_t item = 0;
  };

  static std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32) | 1; }

  // The slot that holds the item, or else the empty one where it belongs.
  template <class Predicate>
  [[nodiscard]] std::size_t probe(std::uint64_t hash, Predicate is_wanted) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      if (slots_[at].tag == 0 || (slots_[at].tag == tag_of(hash) && is_wanted(slots_[at].item))) return at;
    }
  }

  std::vector<Slot> slots_;
};
}  // namespace engine
