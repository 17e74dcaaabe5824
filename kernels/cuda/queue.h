// Collects kernel launches until a result is needed, and sends a run of launches that it has seen before as one graph.
#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "kernels/cuda/handles.h"

namespace kernels::cuda {
// Batches up to this size multiply with dp4a and run as graphs. Longer ones use the tensor cores, an op at a time.
inline constexpr std::size_t short_rows = 32;

struct Grid {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;
};

struct Launch {
  cudaError_t (*issue)(const Launch& launch, void* kernel, cudaStream_t stream);
  const char* name;
  std::size_t kernel_bytes;
  Grid grid;
  std::size_t threads;
  std::size_t shared_bytes;
};

// A graph is used again only for exactly the launches that it was captured from. So whatever changes from one step to
// the next (lengths, page tables, the addresses of states) is passed through the GPU's memory and not as a parameter.
class Queue {
 public:
  explicit Queue(int gpu);
  ~Queue();

  // Gives the address at which kernels find a copy, if they are added before the next `flush`. It is the same in each
  // step, as long as the sizes are.
  template <class T>
  [[nodiscard]] const T* pass(std::span<const T> values) {
    return reinterpret_cast<const T*>(pass_bytes(std::as_bytes(values)));
  }
  template <class T>
  [[nodiscard]] const T* pass_one(const T& value) {
    return pass(std::span(&value, 1));
  }
  // For a list whose length changes. Its address does too, so that must itself be passed.
  template <class T>
  [[nodiscard]] const T* pass_list(std::span<const T> values) {
    return reinterpret_cast<const T*>(pass_list_bytes(std::as_bytes(values)));
  }

  // Whether `pass` can take this much and still leave an op what it needs.
  [[nodiscard]] bool has_room_for(std::size_t bytes) const { return high_ + bytes + op_bytes <= arena_bytes; }

  void add(const Launch& launch, const void* kernel);
  // Call before each op, with the rows of its batch, and after it.
  void begin_op(std::size_t rows);
  void end_op();

  // Sends what has been added. It waits only if the GPU is several flushes behind, which bounds the wait of a key.
  void flush();
  void finish();
  // For a caller that queues work of its own, after a `flush`.
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  // Makes the GPU this thread's.
  void bind() const;

 private:
  using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
  struct Seen {
    std::string launches;
    Graph graph;  // From the second time on.
  };
  struct Arena {
    PinnedMemory memory;
    Event free;
  };
  // What `pass` takes lies above the middle of an arena and what `pass_list` takes below, so one copy sends both.
  static constexpr std::size_t arena_bytes = std::size_t{4} << 20;
  static constexpr std::size_t middle = arena_bytes / 2;
  // What an op may pass to either side: enough for a list of every token.
  static constexpr std::size_t op_bytes = std::size_t{1} << 20;

  const std::byte* pass_bytes(std::span<const std::byte> bytes);
  const std::byte* pass_list_bytes(std::span<const std::byte> bytes);
  const std::byte* put(std::size_t at, std::span<const std::byte> bytes);
  void issue(std::string& launches);
  void issue_as_graph(std::string& launches);
  Graph capture(std::string& launches);

  int gpu_;
  Stream stream_;
  GpuMemory passed_;
  std::array<Arena, 4> arenas_;
  std::size_t flushes_ = 0;
  std::size_t low_ = middle;
  std::size_t high_ = middle;
  std::string launches_;  // Each `Launch`, then its kernel.
  bool in_long_op_ = false;

  std::list<Seen> seen_;  // The latest first.
  std::unordered_map<std::string_view, std::list<Seen>::iterator> seen_by_launches_;
  std::size_t seen_bytes_ = 0;
};
}  // namespace kernels::cuda
