#include "kernels/cpu/scratch.h"

#include <cstdlib>
#include <new>

#include "support/os/memory_advice.h"

namespace kernels::cpu {
void release(void* memory) { std::free(static_cast<void**>(memory)[-1]); }

Memory allocate(std::size_t bytes) {
  const bool large = bytes >= 2 * support::huge_page_bytes;
  const std::size_t alignment = large ? support::huge_page_bytes : 64;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  // Not `aligned_alloc`: glibc's looks for more room than it takes, so the hole of one block never suits the next, and
  // a cache that keeps replacing its blocks makes the heap creep. The block's own address is kept just before it.
  std::size_t room = rounded + alignment;
  void* const block = std::malloc(sizeof(void*) + room);
  if (block == nullptr) throw std::bad_alloc();
  void* start = static_cast<std::byte*>(block) + sizeof(void*);
  std::align(alignment, rounded, start, room);
  static_cast<void**>(start)[-1] = block;
  Memory memory(static_cast<std::byte*>(start), release);
  if (large) support::prefer_huge_pages({memory.get(), bytes});
  return memory;
}
}  // namespace kernels::cpu
