// The experts that the GPU has room for: those that were used last.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cuda/transfers.h"

namespace kernels::cuda {
class ExpertCache {
  struct Pool;

 public:
  struct Layer {
    Experts host;
    Pool* pool;
    std::vector<int> slots;  // For each expert, its place in the bank, or −1.

    [[nodiscard]] const Experts& bank() const;
  };

  // Fills the cache through `bulk`, with the same share of each layer.
  ExpertCache(Device& device, Kernels& host, Uploader& bulk, std::span<const Experts> layers, std::size_t bytes);

  // Null for a layer that is not cached.
  [[nodiscard]] Layer* find(const Experts& experts);

  // Starts an op, when no kernel is running: experts that have arrived become usable.
  void begin_op();
  // Keeps the expert at least until the next op.
  void touch(const Layer& layer, std::size_t expert);
  // Starts an upload over the least recently used expert, and says whether it did. It never waits.
  bool admit(Layer& layer, std::size_t expert);

 private:
  struct Slot {
    int index;
    Layer* layer = nullptr;
    std::size_t expert = 0;
    std::size_t last_op = 0;
  };
  // For the layers whose experts have the same types and shapes.
  struct Pool {
    Experts bank;
    std::array<Memory, 3> memory;
    std::list<Slot> by_use;  // The least recent first. A slot that is being filled is not here.
    std::vector<std::list<Slot>::iterator> by_index;
  };

  void fill(Pool& pool, std::span<Layer* const> layers, std::size_t slot_count, Heap& heap, Uploader& bulk);
  static std::array<Uploader::Piece, 3> pieces_for(const Slot& slot);

  std::list<Pool> pools_;
  std::map<const std::byte*, Layer> layers_;
  std::list<Slot> arriving_;
  std::deque<cudaEvent_t> arrivals_;
  std::size_t op_ = 0;
  Uploader uploader_;  // Last, so that uploads end before their memory goes.
};
}  // namespace kernels::cuda
