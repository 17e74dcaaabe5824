#include "support/os/memory_advice.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace support {
namespace {
void advise(std::span<const std::byte> memory, int advice) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(memory.data()) % ::sysconf(_SC_PAGESIZE);
  ::madvise(const_cast<std::byte*>(memory.data() - into_page), memory.size() + into_page, advice);
}
}  // namespace

void prefer_huge_pages(std::span<const std::byte> memory) { advise(memory, MADV_HUGEPAGE); }
void page_in(std::span<const std::byte> memory) { advise(memory, MADV_POPULATE_READ); }
void page_out(std::span<const std::byte> mapped_file) {
  advise(mapped_file, MADV_COLD);
  advise(mapped_file, MADV_DONTNEED);
}
}  // namespace support
