#include "cli/input_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "support/error.h"

namespace cli {
std::string read_input_file(const std::filesystem::path& path) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65536> block{}; stream.read(block.data(), block.size()).gcount() > 0;) {
    bytes.append(block.data(), stream.gcount());
    if (bytes.size() > most_bytes) throw support::Error(path.string() + " is larger than 64 MiB", "use a smaller file");
  }
  if (!stream.eof()) {
    const std::string reason = std::generic_category().message(errno);
    throw support::Error("cannot read " + path.string() + ": " + reason, "check the path and its permissions");
  }
  return bytes;
}
}  // namespace cli
