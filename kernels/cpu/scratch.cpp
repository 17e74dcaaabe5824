#include "kernels/cpu/scratch.h"

#include <cstdlib>
#include <new>

#include "support/memory_advice.h"

namespace kernels::cpu {
Memory allocate(std::size_t bytes) {
  const bool large = bytes >= 2 * support::kHugePageBytes;
  const std::size_t alignment = large ? support::kHugePageBytes : 64;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  Memory memory(static_cast<std::byte*>(std::aligned_alloc(alignment, rounded)), std::free);
  if (!memory) throw std::bad_alloc();
  if (large) support::prefer_huge_pages({memory.get(), bytes});
  return memory;
}
}  // namespace kernels::cpu
