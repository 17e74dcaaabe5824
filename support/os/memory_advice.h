// Hints to the system about how memory will be used. None changes what is read.
#pragma once

#include <cstddef>
#include <span>

namespace support {
inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// Huge pages spare a stream through memory most of its page faults and TLB misses.
void prefer_huge_pages(std::span<const std::byte> memory);
// Reads a part of a mapped file now, in large requests.
void page_in(std::span<const std::byte> memory);
// Lets go of a part of a mapped file. It stays in the page cache, as the first thing to make room.
void page_out(std::span<const std::byte> mapped_file);
}  // namespace support
