#include "support/text/byte_size.h"

#include <fmt/core.h>

namespace support {
std::string byte_size(std::size_t bytes) {
  const auto count = static_cast<double>(bytes);
  if (count >= 999.5e6) return fmt::format("{:.1f} GB", count / 1e9);
  if (count >= 999.5e3) return fmt::format("{:.0f} MB", count / 1e6);
  if (count >= 1e3) return fmt::format("{:.0f} kB", count / 1e3);
  return fmt::format("{} B", bytes);
}
}  // namespace support
